package imap_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta/tatest"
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

// It measures the whole process, and so runs beside no other test.
func TestAFetchThatMarksMailAsSeenKeepsNoneThatItHasSent(t *testing.T) {
	const different, doublings, size = 16, 5, 60_000
	home := tatest.Start(t, "a.example")
	b := join(t, home, home.AddUser("alice"))
	b.password = check.Must(b.AddPassword("test"))(t)
	c := b.client("SELECT INBOX")
	for i := range different {
		c.do("APPEND INBOX " + literal(fmt.Sprintf("Subject: %d\r\n\r\n%s\r\n", i, strings.Repeat("a", size))))
	}
	for range doublings {
		c.do("COPY 1:* INBOX")
	}
	c.do("SEARCH BODY absent") // The index now has no more to do.
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}

	// The rest does not fit in the connection, so the command is still under way.
	const taken = (different << doublings) * 3 / 4
	check.OK(t, c.Conn.(*net.TCPConn).SetReadBuffer(256<<10))
	atFirst := live()
	c.say("t FETCH 1:* BODY[]")
	for range taken {
		c.response()
	}
	// What the server makes during a collection counts as live, until it waits for the client.
	check.Eventually(t, "less is held than half of what was sent", func() bool { return live()-atFirst < taken*size/2 })
}
