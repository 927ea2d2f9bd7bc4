package section

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-imap/v2/imapserver"

	"example.org/ums/internal/check"
	"example.org/ums/ua/letter"
)

type sample struct {
	Subject     string
	Attachments []string
	mail        string
}

// samples returns the odd mail that package letter is tested with, by name.
func samples(t testing.TB) map[string]sample {
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join("../../../../ua/letter/testdata", name))
		check.OK(t, err)
		return data
	}
	var all map[string]sample
	check.OK(t, json.Unmarshal(read("expected.json"), &all))
	for name, s := range all {
		s.mail = string(read(name))
		all[name] = s
	}
	return all
}

func crlf(text string) string {
	converted, _ := io.ReadAll(letter.CRLF(strings.NewReader(text)))
	return string(converted)
}

func stored(t testing.TB, mail string) (*io.SectionReader, *letter.Part) {
	outline, err := letter.Outline(strings.NewReader(mail))
	check.OK(t, err)
	return io.NewSectionReader(strings.NewReader(mail), 0, int64(len(mail))), outline
}

// oneMessage is an IMAP session that can only fetch, from one message.
type oneMessage struct {
	imapserver.Session
	mail atomic.Pointer[string]
}

func (*oneMessage) Close() error                              { return nil }
func (*oneMessage) Poll(*imapserver.UpdateWriter, bool) error { return nil }

func (*oneMessage) Select(string, *imap.SelectOptions) (*imap.SelectData, error) {
	return &imap.SelectData{NumMessages: 1, UIDNext: 2, UIDValidity: 1}, nil
}

func (s *oneMessage) Fetch(w *imapserver.FetchWriter, _ imap.NumSet, options *imap.FetchOptions) error {
	text := strings.NewReader(*s.mail.Load())
	mail := io.NewSectionReader(text, 0, text.Size())
	outline, err := letter.Outline(text)
	if err != nil {
		return err
	}
	out := w.CreateMessage(1)
	defer out.Close()
	out.WriteEnvelope(Envelope(outline))
	out.WriteBodyStructure(Structure(outline))
	send := func(literal io.WriteCloser, r io.Reader) {
		_, _ = io.Copy(literal, r) // the client sees a short literal
		literal.Close()
	}
	for _, item := range options.BodySection {
		r, err := Body(mail, func() (*letter.Part, error) { return outline, nil }, item)
		if err != nil {
			return err
		}
		send(out.WriteBodySection(item, r.Size()), r)
	}
	for _, item := range options.BinarySection {
		r, size, err := Binary(mail, outline, item)
		if err != nil {
			return err
		}
		send(out.WriteBinarySection(item, size), r)
	}
	return nil
}

// A fetcher returns what a client is told of a message: its envelope, its
// structure and the sections that options name.
type fetcher func(t testing.TB, mail string, options imap.FetchOptions) *imapclient.FetchMessageBuffer

// fetchNumber is told the number: the client sets its Mailbox only some time after SELECT has returned.
func fetchNumber(t testing.TB, client *imapclient.Client, number uint32, options imap.FetchOptions) *imapclient.FetchMessageBuffer {
	t.Helper()
	options.Envelope, options.BodyStructure = true, &imap.FetchItemBodyStructure{Extended: true}
	messages, err := client.Fetch(imap.SeqSetNum(number), &options).Collect()
	check.OK(t, err)
	return messages[0]
}

// serve runs this package behind go-imap's server, and its client against that.
func serve(t testing.TB) fetcher {
	session := new(oneMessage)
	server := imapserver.New(&imapserver.Options{
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return session, &imapserver.GreetingData{PreAuth: true}, nil
		},
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check.OK(t, err)
	go func() { _ = server.Serve(listener) }() // until Close
	t.Cleanup(func() { server.Close() })
	client, err := imapclient.DialInsecure(listener.Addr().String(), nil)
	check.OK(t, err)
	t.Cleanup(func() { client.Close() })
	_, err = client.Select("INBOX", nil).Wait()
	check.OK(t, err)
	return func(t testing.TB, mail string, options imap.FetchOptions) *imapclient.FetchMessageBuffer {
		t.Helper()
		session.mail.Store(&mail)
		return fetchNumber(t, client, 1, options)
	}
}

// everySection returns each form of section for each of the part numbers.
func everySection(parts ...[]int) []*imap.FetchItemBodySection {
	var items []*imap.FetchItemBodySection
	for _, part := range parts {
		forms := []imap.FetchItemBodySection{
			{},
			{Specifier: imap.PartSpecifierText},
			{Specifier: imap.PartSpecifierHeader},
			{Specifier: imap.PartSpecifierHeader, HeaderFields: []string{"SUBJECT", "to", "X-None"}},
			{Specifier: imap.PartSpecifierHeader, HeaderFieldsNot: []string{"From", "date"}},
		}
		if part != nil {
			forms = append(forms, imap.FetchItemBodySection{Specifier: imap.PartSpecifierMIME})
		}
		for _, form := range forms {
			for _, partial := range []*imap.SectionPartial{nil, {Offset: 3, Size: 20}, {Offset: 1 << 20, Size: 1}} {
				item := form
				item.Part, item.Partial, item.Peek = part, partial, true
				items = append(items, &item)
			}
		}
	}
	return items
}

var someParts = [][]int{nil, {1}, {2}, {3}, {9}, {1, 1}, {1, 2}, {2, 1}, {2, 2}, {3, 1}, {1, 1, 1}, {2, 1, 1}, {2, 2, 1}}
