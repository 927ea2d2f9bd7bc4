package index

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"example.org/ums/internal/check"
)

// officeMail makes up messages of 10 KB on average. Their words are as unevenly
// used as a language's, a third have HTML too, and one in fifty has a file.
func officeMail(count int) (mail []string, size int) {
	r := rand.New(rand.NewPCG(1, 1))
	words := []string{"the", "of", "and", "to", "meeting"}
	for len(words) < 30_000 {
		word := ""
		for range 1 + r.IntN(4) {
			word += string("bcdfghlmnprstvw"[r.IntN(15)]) + string("aeiou"[r.IntN(5)]) + []string{"", "", "", "n", "r", "s"}[r.IntN(6)]
		}
		words = append(words, word)
	}
	rank := rand.NewZipf(r, 1.15, 2.7, uint64(len(words)-1))
	prose := func(size int) string {
		var text strings.Builder
		for i := 1; text.Len() < size; i++ {
			if text.WriteString(words[rank.Uint64()] + " "); i%12 == 0 {
				text.WriteString("\r\n")
			}
		}
		return text.String()
	}
	file := make([]byte, 200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(file)
	for i := range count {
		subject, text := prose(20), prose(int(3400*math.Exp(0.7*r.NormFloat64())))
		if i%500 == 0 {
			subject, text = subject+"kumquatjam", "jackdawquiz "+text
		}
		message := fmt.Sprintf("Received: from mx.a.example by b.example with ESMTPS id %x;\r\n\t%s\r\n"+
			"From: %s<ann@a.example>\r\nTo: bob@b.example\r\nDate: %[2]s\r\nMessage-ID: <%[4]d@a.example>\r\nSubject: %s\r\n",
			r.Uint64(), time.Unix(int64(i)*1000, 0).UTC().Format(time.RFC1123Z), prose(8), i, subject)
		switch {
		case i%50 == 1:
			message += "Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\n" + text +
				"\r\n--b\r\nContent-Type: image/png\r\nContent-Transfer-Encoding: base64\r\n\r\n" + base64.StdEncoding.EncodeToString(file) + "\r\n--b--\r\n"
		case i%3 == 1:
			text = text[:len(text)/2]
			message += "Content-Type: multipart/alternative; boundary=b\r\n\r\n--b\r\n\r\n" + text +
				"\r\n--b\r\nContent-Type: text/html\r\n\r\n<p>" + text + "</p>\r\n--b--\r\n"
		default:
			message += "\r\n" + text
		}
		mail, size = append(mail, message), size+len(message)
	}
	return mail, size
}

// share returns the pages that the index has in use, as a percentage of size.
func (m *mailbox) share(size int) float64 {
	used := 0
	check.OK(m.t, m.db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(_ []byte, bucket *bbolt.Bucket) error {
			stats := bucket.Stats()
			used += stats.LeafAlloc + stats.BranchAlloc
			return nil
		})
	}))
	return 100 * float64(used) / float64(size)
}

func BenchmarkIndexing(b *testing.B) {
	mail, size := officeMail(20_000)
	for name, index := range map[string]func(*mailbox){
		"steps":  func(m *mailbox) { m.add(mail...); m.settle() },
		"search": func(m *mailbox) { m.add(mail...); m.find(Query{Text: "absent"}) },
		"singly": func(m *mailbox) {
			for _, message := range mail {
				m.add(message)
				m.settle()
			}
		},
	} {
		b.Run(name, func(b *testing.B) {
			var m *mailbox
			for b.Loop() {
				m = newMailbox(b)
				index(m)
			}
			b.ReportMetric(float64(b.N*len(mail))/b.Elapsed().Seconds(), "messages/s")
			b.ReportMetric(m.share(size), "%-of-mail")
			b.ReportMetric(float64(len(m.segments())), "segments")
		})
	}
}

func BenchmarkSearch(b *testing.B) {
	mail, _ := officeMail(20_000)
	indexed, plain := newMailbox(b), newMailbox(b)
	indexed.add(mail...)
	indexed.settle()
	plain.add(mail...)
	for name, q := range map[string]Query{
		"rare":    {Text: "jackdawquiz"},
		"common":  {Text: "meeting"},
		"letter":  {Text: "j"},
		"subject": {Text: "kumquatjam", In: InField, Field: "subject"},
		"from":    {Text: "ann@a.example", In: InField, Field: "from"},
	} {
		for way, m := range map[string]*mailbox{"index": indexed, "scan": plain} {
			b.Run(name+"/"+way, func(b *testing.B) {
				found := 0
				for b.Loop() {
					found = len(m.findAfter(chooseNone, q))
				}
				b.ReportMetric(float64(found), "found")
			})
		}
	}
}
