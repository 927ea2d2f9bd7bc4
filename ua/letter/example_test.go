package letter_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"example.org/ums/ua/letter"
)

func Example() {
	draft := letter.Draft{
		Header: letter.Header{
			From:    []letter.Mailbox{{Name: "Renée", Address: "renee@a.example"}},
			To:      []letter.Mailbox{{Address: "bob@b.example"}},
			Subject: "Lunch",
		},
		Text: strings.NewReader("Noon, at the café?\n"),
	}
	var message bytes.Buffer
	if _, err := draft.WriteTo(&message); err != nil {
		log.Fatal(err)
	}

	err := letter.Read(&message, letter.Visitor{
		Header: func(h letter.Header) error {
			_, err := fmt.Printf("%s\n%s wrote:\n", letter.Reply(h).Subject, h.From[0])
			return err
		},
		Text: func(text io.Reader) error {
			_, err := io.Copy(os.Stdout, letter.Quote(text))
			return err
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// Re: Lunch
	// Renée <renee@a.example> wrote:
	// > Noon, at the café?
}
