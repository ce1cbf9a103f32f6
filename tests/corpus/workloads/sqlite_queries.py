"""SQLite running different statements; all of them share its bytecode engine."""

import random
import sqlite3

import stages

rng = random.Random(1)
db = sqlite3.connect(":memory:")
db.execute("create table t(id integer primary key, k int, v real, s text)")
db.executemany(
    "insert into t values(?,?,?,?)",
    ((i, rng.randrange(200_000), rng.random(), f"{rng.getrandbits(96):x}") for i in range(200_000)),
)
db.execute("create index t_k on t(k)")


def over(sql, rows):
    def step():
        low = rng.randrange(200_000 - rows)
        db.execute(sql, (low, low + rows)).fetchall()

    return step


stages.run(
    {
        "scan": over("select sum(v) from t where id between ? and ?", 8000),
        "like": over("select count(*) from t where id between ? and ? and s like '%ab%c%'", 4000),
        "group": over("select k % 16, avg(v) from t where id between ? and ? group by 1", 1500),
        "join": over(
            "select sum(b.v) from t a join t b on b.id = a.k where a.id between ? and ?", 600
        ),
        "update": over("update t set v = 1 - v where id between ? and ?", 1500),
    }
)
