package imap_test

import (
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/emersion/go-imap/v2"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
)

func TestSamples(t *testing.T) {
	const dir = "../../ua/letter/testdata"
	var samples map[string]struct {
		Subject     string
		SearchWord  string `json:"search_word"`
		Attachments []string
	}
	check.OK(t, json.Unmarshal(check.Must(os.ReadFile(filepath.Join(dir, "expected.json")))(t), &samples))
	c := newBridge(t).library()
	check.Must(c.Select("INBOX", nil).Wait())(t)
	for _, name := range slices.Sorted(maps.Keys(samples)) {
		want, data := samples[name], check.Must(os.ReadFile(filepath.Join(dir, name)))(t)
		appending := c.Append("INBOX", int64(len(data)), nil)
		check.Must(appending.Write(data))(t)
		check.OK(t, appending.Close())
		uid := check.Must(appending.Wait())(t).UID

		got := check.Must(c.Fetch(imap.UIDSetNum(uid), &imap.FetchOptions{
			RFC822Size: true, Envelope: true, BodyStructure: &imap.FetchItemBodyStructure{Extended: true}, BodySection: []*imap.FetchItemBodySection{{}},
		}).Collect())(t)[0]
		if body := got.BodySection[0].Bytes; !bytes.Equal(body, data) || got.RFC822Size != int64(len(data)) {
			t.Errorf("%s has the size %d, and comes back as %.300q", name, got.RFC822Size, body)
		}
		if subject := strings.Join(strings.Fields(got.Envelope.Subject), " "); subject != want.Subject {
			t.Errorf("%s has the subject %q, want %q", name, subject, want.Subject)
		}
		var files []string
		got.BodyStructure.Walk(func(_ []int, part imap.BodyStructure) bool {
			if single, ok := part.(*imap.BodyStructureSinglePart); ok && single.Filename() != "" {
				files = append(files, single.Filename())
			}
			return true
		})
		if !slices.Equal(files, want.Attachments) {
			t.Errorf("%s has the files %q, want %q", name, files, want.Attachments)
		}
		searches := []imap.SearchCriteria{{Header: []imap.SearchCriteriaHeaderField{{Key: "Subject", Value: want.Subject}}}}
		if word := want.SearchWord; word != "" {
			searches = append(searches, imap.SearchCriteria{Body: []string{word}}, imap.SearchCriteria{Text: []string{strings.ToUpper(word)}})
		}
		for _, criteria := range searches {
			if found := check.Must(c.UIDSearch(&criteria, nil).Wait())(t).AllUIDs(); !slices.Equal(found, []imap.UID{uid}) {
				t.Errorf("%s is %d, but %q %q %q finds %v", name, uid, criteria.Body, criteria.Text, criteria.Header, found)
			}
		}
	}
	if len(samples) < 16 {
		t.Errorf("there are only %d samples", len(samples))
	}
}

func TestOddMailIsServed(t *testing.T) {
	c := newBridge(t).client("SELECT INBOX")
	for _, odd := range []string{
		"Content-Type: multipart/mixed; boundary=b\r\n\r\nno parts\r\n",
		"Subject: a\r\nno colon here\r\n\r\n* CAPABILITY x\r\nt OK [CAPABILITY y] {3}\r\n",
		strings.Repeat("Content-Type: message/rfc822\r\n\r\n", 3000),
		"x",
	} {
		c.do("APPEND INBOX "+literal(odd), "FETCH * (ENVELOPE BODY BODYSTRUCTURE)")
		if heard := c.do("FETCH * BODY.PEEK[]")[0]; !strings.HasSuffix(heard, "}\r\n"+odd+")") {
			t.Errorf("%.100q comes back as %.200q", odd, heard)
		}
	}
}

func TestAnAddressKeepsItsSourceRoute(t *testing.T) {
	c := newBridge(t).client("SELECT INBOX")
	c.do("APPEND INBOX " + literal("Subject: x NIL \"@a:b\" \"c\")\r\nTo: a@x, B <@r.example,@s:b@y>\r\n\r\n"))
	c.check("FETCH 1 ENVELOPE", `* 1 FETCH (ENVELOPE (NIL "x NIL \"@a:b\" \"c\")" NIL NIL NIL ((NIL NIL "a" "x") ("B" "@r.example,@s" "b" "y")) NIL NIL NIL NIL))`)
}

func TestBinary(t *testing.T) {
	c := newBridge(t).client("SELECT INBOX")
	c.do("APPEND INBOX ~" + literal("Content-Transfer-Encoding: base64\r\n\r\nAAFhYmM=\r\n"))
	c.do("APPEND INBOX " + literal("Content-Transfer-Encoding: odd\r\n\r\nabc\r\n"))
	c.check("FETCH 1 (BINARY.SIZE[1] BINARY.PEEK[1] BINARY.PEEK[1]<2.2>)", "* 1 FETCH (BINARY.SIZE[1] 5 BINARY[1] ~{5}\r\n\x00\x01abc BINARY[1]<2> ~{2}\r\nab)")
	c.check("FETCH 1:2 BINARY[1]<9.1>", `* 1 FETCH (FLAGS (\Seen \Recent) BINARY[1]<9> ~{0}`+"\r\n)", "* NO …", "NO [UNKNOWN-CTE] …")
	c.check("SEARCH UNSEEN", "* SEARCH 2")

	const raw = "Content-Transfer-Encoding: binary\r\n\r\n\x01"
	c.do("APPEND INBOX ~"+literal(raw), "APPEND INBOX "+literal(raw))
	c.check("FETCH 3:4 BODY.PEEK[1]", "* 3 FETCH (BODY[1] {6}\r\nAQ==\r\n)", "* 4 FETCH (BODY[1] {1}\r\n\x01)")
}

func TestAMessageOutOfReach(t *testing.T) {
	b := newBridge(t)
	phone, c := b.another(), b.client()
	phone.stop() // One that runs fetches bodies for its index.
	large := mail("large") + strings.Repeat("0123456789abcde\n", 100_000)
	c.do("APPEND INBOX " + literal(large))
	c.fill("INBOX", "small")
	agent := check.Must(ua.Open(phone.dir, ua.Options{}))(t)
	check.OK(t, agent.Sync(t.Context()))

	b.home.Stop()
	phone.start(agent)
	c = phone.client("EXAMINE INBOX")
	c.check("FETCH 1:2 BODY.PEEK[TEXT]", "* NO [UNAVAILABLE] The message with UID 1 …", "* 2 FETCH (BODY[TEXT] {13}\r\nAbout small\r\n)")
	c.check("UID FETCH 1 (FLAGS BODY.PEEK[])", "* NO …", "* 1 FETCH (UID 1 FLAGS (\\Recent))", "NO [UNAVAILABLE] …")
	c.check("FETCH 1 RFC822.SIZE", "* 1 FETCH (RFC822.SIZE 1600031)")
}

func TestAMessageThatBreaksOff(t *testing.T) {
	b := newBridge(t)
	large := mail("large") + strings.Repeat("0123456789abcde\n", 100_000)
	b.client("APPEND INBOX " + literal(large))
	phone := b.another()
	// The index must not find the damage first. A search leaves it nothing to read, and a
	// restart ends any reading that it had begun while idle.
	phone.client("EXAMINE INBOX", "SEARCH BODY absent", "FETCH 1 BODY.PEEK[]")
	phone.restart()
	c := phone.client("SELECT INBOX")
	// The device's copy of the body is the one file there of about that size.
	check.OK(t, filepath.WalkDir(phone.dir, func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); len(data) > len(large) && len(data) < len(large)+10_000 {
			data[len(data)-100]++
			return os.WriteFile(path, data, 0o600)
		}
		return err
	}))

	c.say("a FETCH 1 BODY[]")
	check.Must(c.lines.ReadString('\n'))(t)
	if got := check.Must(io.ReadAll(c.lines))(t); len(got) >= len(large) || !strings.HasPrefix(large, string(got)) {
		t.Errorf("the connection ended after %d bytes, which should be only the start of %d", len(got), len(large))
	}
	c = phone.client("SELECT INBOX")
	c.check("FETCH 1 BODY[]", "* NO …", "NO [UNAVAILABLE] …")
	c.check("FETCH 1 (FLAGS BODY.PEEK[HEADER])", "* 1 FETCH (FLAGS () BODY[HEADER] {18}\r\nSubject: large\r\n\r\n)")
}

func TestSelectionsOfFieldsAreFew(t *testing.T) {
	c := newBridge(t).client()
	c.fill("INBOX", "one")
	c.do("SELECT INBOX")
	const item = " BODY.PEEK[HEADER.FIELDS.NOT (To)]"
	c.do("FETCH 1 (UID" + strings.Repeat(item, 16) + ")")
	if heard := c.ask("FETCH 1 (UID" + strings.Repeat(item, 17) + ")"); len(heard) != 1 || !strings.Contains(heard[0], "NO [LIMIT]") {
		t.Errorf("heard %.200q", heard)
	}
}
