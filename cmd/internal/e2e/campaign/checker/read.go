package checker

import (
	"bytes"
	"errors"
	"io"
	"mime/quotedprintable"
	"net/mail"
	"strings"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/cmd/internal/e2e/campaign/ledger"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/cmd/internal/e2e/rig"
)

// read goes through a user's folders the way that user would.
func read(u *topology.User, tallies []*Tally) error {
	if u.Habit != topology.Terminal {
		return readByIMAP(u, tallies)
	}
	for _, t := range tallies {
		if err := list(u, t); err != nil {
			return err
		}
	}
	return nil
}

// list takes a short text from `ums ls`, and a long one from `ums read`.
func list(u *topology.User, t *Tally) error {
	return topology.Each(u.Ums, func(listed rig.Message) error {
		seen := Seen{From: listed.From, Subject: listed.Subject, Text: listed.Text, Unverified: !listed.Verified}
		if m := t.book.Find(listed.Text); m != nil && m.Size > ledger.Width {
			raw, err := u.Ums.Run("read", listed.ID, "--raw")
			if err != nil {
				return err
			}
			seen.Text = parse([]byte(raw)).Text
		}
		t.Add(seen)
		return nil
	}, "ls", t.place.Folder)
}

func readByIMAP(u *topology.User, tallies []*Tally) error {
	client, err := u.IMAP()
	if err != nil {
		return err
	}
	defer client.Close()
	for _, t := range tallies {
		if _, err := client.Select(mailbox(t.place.Folder), &imap.SelectOptions{ReadOnly: true}).Wait(); err != nil {
			return err
		}
		whole := &imap.FetchItemBodySection{Peek: true}
		fetch := client.Fetch(imap.UIDSet{{Start: 1}}, &imap.FetchOptions{BodySection: []*imap.FetchItemBodySection{whole}})
		for next := fetch.Next(); next != nil; next = fetch.Next() {
			fetched, err := next.Collect()
			if err != nil {
				return errors.Join(err, fetch.Close())
			}
			if len(fetched.BodySection) > 0 { // Otherwise it is news of a flag.
				t.Add(parse(fetched.FindBodySection(whole)))
			}
		}
		if err := fetch.Close(); err != nil {
			return err
		}
	}
	return nil
}

// mailbox returns the name that a folder has in IMAP.
func mailbox(folder string) string {
	if folder == ledger.Sent {
		return "Sent"
	}
	return folder
}

// parse returns what a mail client shows of a message, or all of one that it cannot read.
func parse(raw []byte) Seen {
	message, err := mail.ReadMessage(bytes.NewReader(raw))
	if err != nil {
		return Seen{Text: string(raw)}
	}
	if message.Header.Get("Content-Transfer-Encoding") == "quoted-printable" {
		message.Body = quotedprintable.NewReader(message.Body)
	}
	body, err := io.ReadAll(message.Body)
	if err != nil {
		return Seen{Text: string(raw)}
	}
	seen := Seen{
		Subject: message.Header.Get("Subject"), Unverified: message.Header.Get("X-UMS-Warning") != "",
		Text: strings.ReplaceAll(strings.TrimSuffix(string(body), "\r\n"), "\r\n", "\n"),
	}
	if from, err := mail.ParseAddress(message.Header.Get("From")); err == nil {
		seen.From = from.Address
	}
	return seen
}
