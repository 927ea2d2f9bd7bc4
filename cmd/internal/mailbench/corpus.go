//go:build unix

package main

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

// Each rare word is in exactly the messages its function picks, and only in
// their subject or only in their body.
const rareSubject, rareBody = "quokkaberry", "zeppelinwax"

func hasRareSubject(i int) bool { return i%1000 == 7 }
func hasRareBody(i int) bool    { return i%500 == 11 }
func hasAttachment(i int) bool  { return i%50 == 25 }

// vocabulary is common English followed by a long tail of invented words.
var vocabulary = func() []string {
	words := strings.Fields(`the to and of a in I you for is that on we it this be with have
		are will as at if can not or from your by please our an would about but all so was
		there they has know thanks me any time new do out up let what when more one need
		meeting next week should just some also get like see been which think work could
		call today review team project send back change report before after question plan
		attached update issue look make good only still tomorrow draft order number budget
		schedule customer release invoice office morning agree because problem version`)
	syllables := strings.Fields(`al an ar be ca co con de di en er es for ge in ing is la
		le li lo ma men mi na ne no or pa per pro ra re ri ro sa se si sta ta ter ti tion
		to tra un ur va ver vi`)
	r := rand.New(rand.NewPCG(0, 0))
	for len(words) < 30000 {
		w := ""
		for range 2 + r.IntN(3) {
			w += syllables[r.IntN(len(syllables))]
		}
		words = append(words, w)
	}
	return words
}()

// corpus is a list of messages, each a function of the seed, the addresses,
// the tag and its index. The tag keeps Message-IDs apart between runs.
type corpus struct {
	tag  string
	msgs [][]byte
	size int
}

func generate(tag string, n int) *corpus {
	c := &corpus{tag: tag}
	for i := range n {
		m := message(tag, i)
		c.msgs = append(c.msgs, m)
		c.size += len(m)
	}
	return c
}

func message(tag string, i int) []byte {
	r := rand.New(rand.NewPCG(*seed, uint64(i)))
	zipf := rand.NewZipf(r, 1.15, 2.7, uint64(len(vocabulary)-1))
	word := func() string { return vocabulary[zipf.Uint64()] }
	title := func() string { w := word(); return strings.ToUpper(w[:1]) + w[1:] }
	var b bytes.Buffer
	line := func(format string, a ...any) { fmt.Fprintf(&b, format+"\r\n", a...) }

	line("From: %s %s <%s>", title(), title(), *from)
	line("To: <%s>", *rcpt)
	if r.IntN(4) == 0 {
		line("Cc: %s <%s@one.example>, %s@two.example", title(), word(), word())
	}
	date := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * 17 * time.Minute)
	line("Date: %s", date.Format(time.RFC1123Z))
	line("Message-ID: <%s.%d@bench.example>", tag, i)
	subject := title()
	for range 2 + r.IntN(5) {
		subject += " " + word()
	}
	if r.IntN(10) == 0 {
		subject += " =?UTF-8?Q?caf=C3=A9?="
	}
	if hasRareSubject(i) {
		subject += " " + rareSubject
	}
	if i > 0 && r.IntN(3) == 0 {
		parent := i - 1 - r.IntN(min(i, 50))
		line("In-Reply-To: <%s.%d@bench.example>", tag, parent)
		line("References: <%s.%d@bench.example>", tag, parent)
		subject = "Re: " + subject
	}
	line("Subject: %s", subject)
	line("MIME-Version: 1.0")

	// Log-normal text sizes that put the median message near 4 KB.
	size := min(int(3400*math.Exp(0.7*r.NormFloat64())), 60000)
	html := !hasAttachment(i) && r.IntN(3) == 0
	if html {
		size /= 2
	}
	var text []byte
	for start := 0; len(text) < size; {
		text = append(text, word()...)
		switch {
		case len(text)-start > 62:
			text = append(text, "\r\n"...)
			if k := r.IntN(100); k < 20 {
				text = append(text, "\r\n"...)
			} else if k == 20 {
				text = append(text, "...\r\n"...) // needs dot-stuffing
			}
			start = len(text)
		case r.IntN(12) == 0:
			text = append(text, ". "+title()+" "...)
		default:
			text = append(text, ' ')
		}
	}
	if hasRareBody(i) {
		text = append(text, rareBody...)
	}

	const plain = "Content-Type: text/plain; charset=utf-8\r\n\r\n%s."
	if !html && !hasAttachment(i) {
		line(plain, text)
		return b.Bytes()
	}
	kind, boundary := "mixed", fmt.Sprintf("part-%016x", r.Uint64())
	if html {
		kind = "alternative"
	}
	line("Content-Type: multipart/%s; boundary=\"%s\"\r\n\r\n--%[2]s", kind, boundary)
	line(plain+"\r\n--%s", text, boundary)
	if html {
		line("Content-Type: text/html; charset=utf-8\r\n\r\n<html><body><p>\r\n%s.</p></body></html>",
			bytes.ReplaceAll(text, []byte("\r\n\r\n"), []byte("</p>\r\n<p>")))
	} else {
		line("Content-Type: application/octet-stream")
		line("Content-Disposition: attachment; filename=\"%s.bin\"", word())
		line("Content-Transfer-Encoding: base64\r\n")
		var raw [57]byte
		for range 200_000 / len(raw) {
			for j := range raw {
				raw[j] = byte(r.Uint32())
			}
			line("%s", base64.StdEncoding.EncodeToString(raw[:]))
		}
	}
	line("--%s--", boundary)
	return b.Bytes()
}

// audit checks fetched messages against a corpus. A server may put headers in
// front of a message; everything that was sent must follow unchanged.
type audit struct {
	c                *corpus
	key              []byte
	seen             []int
	altered, foreign int
}

func newAudit(c *corpus) *audit {
	return &audit{c: c, key: []byte(": <" + c.tag + "."), seen: make([]int, len(c.msgs))}
}

func (a *audit) add(got []byte) {
	_, rest, _ := bytes.Cut(got, a.key) // Message-ID precedes In-Reply-To
	digits, _, _ := bytes.Cut(rest, []byte("@"))
	i, err := strconv.Atoi(string(digits))
	if err != nil || i < 0 || i >= len(a.seen) {
		a.foreign++
		return
	}
	a.seen[i]++
	if !bytes.HasSuffix(got, a.c.msgs[i]) {
		a.altered++
	}
}

func (a *audit) finish(r result) error {
	missing, duplicated := 0, 0
	for _, k := range a.seen {
		if k == 0 {
			missing++
		} else if k > 1 {
			duplicated++
		}
	}
	r["audit"] = result{"missing": missing, "duplicated": duplicated, "altered": a.altered, "foreign": a.foreign}
	if missing+duplicated+a.altered+a.foreign > 0 {
		return errors.New("INBOX does not hold exactly the messages sent")
	}
	return nil
}
