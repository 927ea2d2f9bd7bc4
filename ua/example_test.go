package ua_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/wire"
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
