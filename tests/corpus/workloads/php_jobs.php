<?php
// PHP moving between jobs. usage: php php_jobs.php TRUTH.csv SEED SECONDS [ONLY_JOB]
function now(): float
{
    return hrtime(true) / 1e9;
}

mt_srand(1);
$words = array_map(fn() => base_convert((string) mt_rand(), 10, 36), range(1, 4000));
$text = implode(' ', $words);
$rows = array_map(fn($id) => ['id' => $id, 'name' => "<$words[$id]>", 'score' => $id / 7], range(0, 999));
$jobs = [
    'serialize' => fn() => unserialize(serialize($rows)),
    'regex' => fn() => preg_replace_callback('/\b[a-m]\w+/', fn($m) => ucfirst($m[0]), $text),
    'sort' => fn() => usort($words, fn($a, $b) => $a <=> $b),
    'distance' => fn() => array_map(fn($word) => levenshtein($word, 'a longer search phrase'), $words),
    'cycles' => function () use ($words) {
        foreach ($words as $word) {
            $parent = (object) ['name' => $word];
            $parent->child = (object) ['parent' => $parent];
        }
    },
    'render' => function () use ($rows) {
        $page = '';
        foreach ($rows as $row) {
            $cells = [$row['id'], htmlspecialchars($row['name']), number_format($row['score'], 2)];
            $page .= '<tr><td>' . implode('<td>', $cells);
        }
    },
];

$names = isset($argv[4]) ? [$argv[4]] : array_keys($jobs);
mt_srand((int) $argv[2]);
$log = "time,label\n";
for ($at = -1, $stop = now() + (float) $argv[3]; now() < $stop;) {
    $next = ($at + mt_rand(1, max(1, count($names) - 1))) % count($names);
    if ($next != $at) {
        $log .= sprintf("%.6f,%s\n", now(), $names[$next]);
    }
    $at = $next;
    for ($until = now() + 0.08 * 15 ** (mt_rand() / mt_getrandmax()); now() < $until;) {
        $jobs[$names[$at]]();
    }
}
file_put_contents($argv[1], $log . sprintf("%.6f,end\n", now()));
