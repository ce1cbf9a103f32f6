// SPDX-License-Identifier: GPL-2.0-or-later

// Looks keys up in a binary search tree whose nodes were allocated in random order.
package main

import (
	"fmt"
	"log"
	"math/rand"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"
)

const (
	clockMonotonic = 1
	clockCPUTime   = 2
	// Every step visits as many nodes, however deep the tree.
	stepNodes = 20000
)

type node struct {
	key, hits uint64
	children  [2]*node
	payload   [4]uint64
}

func secondsOn(clock uintptr) float64 {
	var time syscall.Timespec
	syscall.Syscall(syscall.SYS_CLOCK_GETTIME, clock, uintptr(unsafe.Pointer(&time)), 0)
	return float64(time.Nano()) / 1e9
}

func link(nodes []*node, firstKey int) *node {
	if len(nodes) == 0 {
		return nil
	}
	middle := len(nodes) / 2
	root := nodes[middle]
	root.key = uint64(firstKey + middle)
	root.children = [2]*node{link(nodes[:middle], firstKey), link(nodes[middle+1:], firstKey+middle+1)}
	return root
}

func makeStep(count int) func() {
	nodes := make([]*node, count)
	for _, at := range rand.Perm(count) {
		nodes[at] = new(node)
	}
	root, state := link(nodes, 0), uint64(1)
	return func() {
		for visited := 0; visited < stepNodes; {
			state = state*6364136223846793005 + 1
			key := (state >> 32) * uint64(count) >> 32
			for at := root; at != nil; at = at.children[(at.key-key)>>63] {
				at.hits++
				visited++
			}
		}
	}
}

func main() {
	steps := []func(){makeStep(255), makeStep(1<<23 - 1)}
	runtime.GC()
	truth, err := os.Create(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprintln(truth, "time,label,steps,cpu")
	for turn, word := range os.Args[2:] {
		length, err := strconv.ParseFloat(word, 64)
		if err != nil {
			log.Fatal(err)
		}
		used, start, count := secondsOn(clockCPUTime), secondsOn(clockMonotonic), 0
		for ; secondsOn(clockMonotonic) < start+length; count++ {
			steps[turn%2]()
		}
		label := []string{"small", "large"}[turn%2]
		fmt.Fprintf(truth, "%.6f,%s,%d,%.6f\n", start, label, count, secondsOn(clockCPUTime)-used)
	}
	fmt.Fprintf(truth, "%.6f,end,0,0\n", secondsOn(clockMonotonic))
}
