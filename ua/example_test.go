package ua_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/ua"
)

// Alice writes to Bob, who reads it.
func Example() {
	ctx := context.Background()
	dir, links, stop := exampleServer("alice", "bob")
	defer stop()

	// Each joins once, by a link from their operator. Later, use ua.Open.
	alice, _, err := ua.Join(ctx, filepath.Join(dir, "alice"), links[0], ua.Options{})
	exitOn(err)
	defer alice.Close()
	bob, _, err := ua.Join(ctx, filepath.Join(dir, "bob"), links[1], ua.Options{})
	exitOn(err)
	defer bob.Close()

	sent, err := alice.Send(ctx, ua.Draft{
		To:      []string{"bob@example.org"},
		Subject: "Lunch",
		Text:    strings.NewReader("Noon, at the usual place?"),
	})
	exitOn(err)
	sent, err = alice.Await(ctx, sent)
	exitOn(err)
	fmt.Println(sent.Status())

	exitOn(bob.Sync(ctx))
	for message, err := range bob.List(ua.Inbox, 10) {
		exitOn(err)
		fmt.Printf("%s (%s): %s: %s\n", message.From, message.Trust, message.Subject, message.Preview)
	}
	// Output:
	// delivered
	// alice@example.org (verified): Lunch: Noon, at the usual place?
}

// Bob listens in Alice's room, and she says two lines there.
func ExampleAgent_Listen() {
	ctx := context.Background()
	dir, links, stop := exampleServer("alice", "bob")
	defer stop()
	alice, _, err := ua.Join(ctx, filepath.Join(dir, "alice"), links[0], ua.Options{})
	exitOn(err)
	defer alice.Close()
	bob, _, err := ua.Join(ctx, filepath.Join(dir, "bob"), links[1], ua.Options{})
	exitOn(err)
	defer bob.Close()

	_, err = alice.NewTarget(target.Room, "ops", ua.TargetOptions{})
	exitOn(err)
	invite, err := alice.Invite(ctx, "ops", target.Rights{})
	exitOn(err)
	_, err = bob.Accept(ctx, invite, "")
	exitOn(err)

	// A listener hears what the agent syncs, so that keeps running.
	var running sync.WaitGroup
	defer running.Wait()
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	running.Go(func() { _ = bob.Run(ctx) })
	listener, err := bob.Listen(ctx, "")
	exitOn(err)
	defer listener.Close()

	lines := []ua.Line{{Text: "The disk is full."}, {Text: "Who has the key?"}}
	_, err = alice.Say(ctx, "ops", lines...)
	exitOn(err)

	for heard := 0; heard < len(lines); {
		events, err := listener.Next(ctx)
		exitOn(err)
		for _, e := range events {
			if e.Kind == ua.Posted {
				fmt.Printf("%s: %s (%s): %s\n", e.In, e.Post.From, e.Post.Trust, e.Post.Text)
				heard++
			}
		}
	}
	// Output:
	// ops: alice@example.org (verified): The disk is full.
	// ops: alice@example.org (verified): Who has the key?
}

// Alice asks Bob something, and he answers that line.
func ExampleAgent_Say() {
	ctx := context.Background()
	dir, links, stop := exampleServer("alice", "bob")
	defer stop()
	alice, _, err := ua.Join(ctx, filepath.Join(dir, "alice"), links[0], ua.Options{})
	exitOn(err)
	defer alice.Close()
	bob, _, err := ua.Join(ctx, filepath.Join(dir, "bob"), links[1], ua.Options{})
	exitOn(err)
	defer bob.Close()

	asked, err := alice.Say(ctx, "bob@example.org", ua.Line{Text: "Lunch?"})
	exitOn(err)
	fmt.Println(asked[0].Status)
	_, err = bob.Say(ctx, "alice@example.org", ua.Line{Text: "At noon.", Parent: asked[0].ID})
	exitOn(err)

	exitOn(alice.Sync(ctx))
	posts, err := alice.History(ctx, "bob@example.org", ua.Span{Limit: 20})
	exitOn(err)
	for _, p := range posts {
		fmt.Println(p.From, p.Text, p.Parent == asked[0].ID)
	}
	// Output:
	// delivered
	// alice@example.org Lunch? false
	// bob@example.org At noon. true
}

// exampleServer does what an operator does with umsd.
func exampleServer(names ...keys.Name) (dir string, links []wire.JoinLink, stop func()) {
	dir, err := os.MkdirTemp("", "ums-example-")
	exitOn(err)
	exitOn(ta.Init(dir, "example.org", keys.NewPhrase()))
	server, err := ta.Open(ta.Config{Dir: dir, Domain: "example.org"})
	exitOn(err)
	exitOn(server.Listen("127.0.0.1:0"))
	for _, name := range names {
		link, err := wire.AddUser.Call(context.Background(), server.Console(), wire.AddUserRequest{Name: name})
		exitOn(err)
		links = append(links, link)
	}
	return dir, links, func() {
		exitOn(server.Close())
		exitOn(os.RemoveAll(dir))
	}
}

func exitOn(err error) {
	if err != nil {
		panic(err)
	}
}
