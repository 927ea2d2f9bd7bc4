package imap_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/internal/check"
)

func untagged(heard []string) []string { return heard[:len(heard)-1] }

func TestFieldsFromTheIndexAreThoseOfTheMessage(t *testing.T) {
	c := newBridge(t).client("SELECT INBOX")
	mails := []string{
		"Subject: no end", "Subject: no body\r\n", "\r\nno header", " folded: first\r\nTo: a@x\r\n\r\n", "\ufeffSubject: marked\n\nbare",
		"Received: a\r\n b\r\nSubject: a\r\n b\r\nstray\r\n c\r\nTo: a@x\r\nTO: b@x\r\n\r\ntext", "Subject: a\r\nstray\r\nOdd: b\r\n\r\n",
		"Received: only\r\n\r\n", "To: " + strings.Repeat("a@x,\r\n ", 1000) + "b@x\r\n\r\n",
	}
	for _, path := range check.Must(filepath.Glob("../../ua/letter/testdata/*.eml"))(t) {
		mails = append(mails, string(check.Must(os.ReadFile(path))(t)))
	}
	for _, mail := range mails {
		c.do("APPEND INBOX " + literal(mail))
	}
	c.do("SEARCH BODY absent") // All are now in the index.

	// A field that the index leaves out has each message opened.
	const absent = ` "ARC-Absent"`
	fetch := func(more string) []string {
		return untagged(c.do("FETCH 1:* BODY.PEEK[HEADER.FIELDS (Subject to From Odd Content-Type" + more + ")]"))
	}
	indexed, opened := fetch(""), fetch(absent)
	check.Equal(t, "answers", len(indexed), len(mails))
	for i, answer := range opened {
		check.Equal(t, "the answer", indexed[i], strings.Replace(answer, absent, "", 1))
	}
	c.check("FETCH 6 BODY.PEEK[HEADER.FIELDS (Received)]", `* 6 FETCH (BODY[HEADER.FIELDS ("Received")] `+"{19}\r\nReceived: a\r\n b\r\n\r\n)")
}

func TestAFetchOfManyBatchesKeepsTheirOrder(t *testing.T) {
	c, subjects := newBridge(t).client(), []string{"one", "two", "three"}
	c.fill("INBOX", subjects...)
	c.do("SELECT INBOX")
	for range 7 {
		c.do("COPY 1:* INBOX")
	}
	answers := untagged(c.do("FETCH 1:* BODY.PEEK[]"))
	check.Equal(t, "answers", len(answers), len(subjects)<<7)
	for i, answer := range answers {
		want := mail(subjects[i%len(subjects)])
		check.Equal(t, "the answer", answer, fmt.Sprintf("* %d FETCH (BODY[] {%d}\r\n%s)", i+1, len(want), want))
	}
}
