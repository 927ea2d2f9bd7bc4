package contentlist_test

import (
	"context"
	"fmt"
	"log"

	"example.org/ums/contentlist"
)

func Example() {
	// The eighth byte is the last of the time.
	listOf := func(times ...byte) contentlist.Nodes {
		nodes := contentlist.Memory{}
		list := contentlist.Open(nodes)
		for _, time := range times {
			if _, err := list.Add(contentlist.ID{7: time}); err != nil {
				log.Fatal(err)
			}
		}
		if err := list.Flush(); err != nil {
			log.Fatal(err)
		}
		return nodes
	}
	here, there := listOf(1, 20, 30), listOf(2, 30, 40)

	view := func(f func(*contentlist.List) error) error { return f(contentlist.Open(here)) }
	ask := func(_ context.Context, message []byte) ([]byte, error) {
		return contentlist.Open(there).Answer(message)
	}
	const cut = 10
	difference, err := contentlist.Reconcile(context.Background(), view, ask, cut)
	if err != nil {
		log.Fatal(err)
	}
	for _, id := range difference.Need {
		fmt.Println("need", id[7])
	}
	for _, id := range difference.Have {
		fmt.Println("have", id[7])
	}
	// Output:
	// need 40
	// have 20
}
