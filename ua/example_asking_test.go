package ua_test

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"example.org/ums/tism/filter"
	"example.org/ums/ua"
)

// A dealer offers books, and a collector asks for a first edition. Neither learns who
// the other is, and they could be at any two servers of a tree.
func ExampleAgent_Ask() {
	ctx := context.Background()
	dir, links, stop := exampleServer("dealer", "collector")
	defer stop()
	dealer, _, err := ua.Join(ctx, filepath.Join(dir, "dealer"), links[0], ua.Options{})
	exitOn(err)
	defer dealer.Close()
	collector, _, err := ua.Join(ctx, filepath.Join(dir, "collector"), links[1], ua.Options{})
	exitOn(err)
	defer collector.Close()

	var books ua.Stock
	for _, title := range []string{"Of Mice and Men", "Grapes of Wrath"} {
		exitOn(books.Add(filter.Attrs{
			"author": filter.String("John Steinbeck"), "title": filter.String(title), "firstedition": filter.Bool(true),
		}))
	}
	var offering sync.WaitGroup
	defer offering.Wait()
	ctx, withdraw := context.WithCancel(ctx)
	defer withdraw()
	ready := make(chan struct{})
	offering.Go(func() {
		if err := dealer.Offer(ctx, &books, ua.OfferOptions{Ready: func() { close(ready) }}); ctx.Err() == nil {
			exitOn(err)
		}
	})
	<-ready

	query, err := filter.Parse(`author = "John Steinbeck" and title = "Grapes of Wrath" and firstedition = true`)
	exitOn(err)
	for answer, err := range collector.Ask(ctx, query, ua.AskOptions{Count: 1, Timeout: time.Minute}) {
		exitOn(err)
		fmt.Println(answer.Attrs)
	}
	// Output:
	// author="John Steinbeck" firstedition=true title="Grapes of Wrath"
}
