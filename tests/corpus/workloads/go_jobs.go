// Allocating jobs over a live heap, under Go's concurrent collector.
// usage: go_jobs TRUTH.csv SEED SECONDS [ONLY_JOB]
package main

import (
	"encoding/json"
	"fmt"
	"go/parser"
	"log"
	"math"
	"math/rand"
	"os"
	"sort"
	"strconv"
	"strings"
	"syscall"
	"unsafe"
)

type node struct{ left, right *node }

type row struct {
	ID   int
	Name string
	Tags []string
}

var sink any

// The time package does not reveal its monotonic reading.
func now() float64 {
	const clockMonotonic = 1
	var t syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clockMonotonic, uintptr(unsafe.Pointer(&t)), 0)
	return float64(t.Nano()) / 1e9
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func tree(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{tree(depth - 1), tree(depth - 1)}
}

func main() {
	if len(os.Args) < 4 {
		log.Fatal("usage: go_jobs TRUTH.csv SEED SECONDS [ONLY_JOB]")
	}
	live, rows := make([]*node, 64), make([]row, 3000)
	for i := range live {
		live[i] = tree(14)
	}
	for i := range rows {
		name := strconv.FormatInt(rand.Int63(), 36)
		rows[i] = row{i, name, []string{name[:2], name[2:5]}}
	}
	source := strings.Repeat("f(a[i]+2*b.c, func(x int) int { return x << 1 }) + ", 150) + "1"
	jobs := map[string]func(){
		"tree":  func() { live[rand.Intn(len(live))] = tree(14) },
		"parse": func() { sink = must(parser.ParseExpr(source)) },
		"json": func() {
			var decoded any
			sink = json.Unmarshal(must(json.Marshal(rows[:400])), &decoded)
		},
		"index": func() {
			index := map[string][]int{}
			for _, r := range rows {
				for _, tag := range r.Tags {
					index[tag] = append(index[tag], r.ID)
				}
			}
		},
		"format": func() {
			for _, r := range rows[:1500] {
				sink = fmt.Sprintf("%06d %q %v", r.ID, r.Name, r.Tags)
			}
		},
		"sort": func() {
			sorted := append([]row(nil), rows...)
			sort.Slice(sorted, func(a, b int) bool { return sorted[a].Name < sorted[b].Name })
		},
	}
	names := []string{"tree", "parse", "json", "index", "format", "sort"}
	if len(os.Args) > 4 {
		names = os.Args[4:5]
	}
	order := rand.New(rand.NewSource(must(strconv.ParseInt(os.Args[2], 10, 64))))
	truth := "time,label\n"
	for at, stop := -1, now()+must(strconv.ParseFloat(os.Args[3], 64)); now() < stop; {
		next := (at + 1 + int(order.Float64()*float64(len(names)-1))) % len(names)
		if next != at {
			truth += fmt.Sprintf("%.6f,%s\n", now(), names[next])
		}
		at = next
		for until := now() + 0.08*math.Pow(15, order.Float64()); now() < until; {
			jobs[names[at]]()
		}
	}
	truth += fmt.Sprintf("%.6f,end\n", now())
	if err := os.WriteFile(os.Args[1], []byte(truth), 0o644); err != nil {
		log.Fatal(err)
	}
}
