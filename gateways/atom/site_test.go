package atom

import (
	"bytes"
	"context"
	"encoding/xml"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/kiosk"
	"example.org/ums/ua/uatest"
)

const notes = "/public/notes/"

var public = ua.TargetOptions{Audience: target.Anyone}

// site is a server's gateway, and the bytes that the server has handed it.
type site struct {
	t *testing.T
	*tatest.Server
	handler http.Handler
	handed  atomic.Int64
	// meddle, if set, has its way with each of the server's replies.
	meddle func(op string, request, reply []byte) []byte
}

func newSite(t *testing.T, server *tatest.Server) *site {
	s := &site{t: t, Server: server}
	s.handler = New(Config{Kiosk: kiosk.New(s), Site: "https://web.example", Log: slog.New(slog.DiscardHandler)})
	return s
}

// newBlog gives alice a public blog called notes.
func newBlog(t *testing.T, options ua.TargetOptions) (*uatest.World, *site) {
	w := uatest.NewWorld(t)
	options.Audience = target.Anyone
	check.Must(w.Alice.NewTarget(target.Blog, "Notes", options))(t)
	w.Alice.MustSync()
	return w, newSite(t, w.A)
}

func (s *site) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	reply, err := s.Server.Request(ctx, op, body)
	if s.meddle != nil && err == nil {
		reply = s.meddle(op, body, reply)
	}
	s.handed.Add(int64(len(reply)))
	return reply, err
}

// get takes the names and values of header fields in turn.
func (s *site) get(address string, header ...string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, address, nil)
	r.RemoteAddr = "127.0.0.1:1"
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

func (s *site) text(address string) string {
	s.t.Helper()
	w := s.get(address)
	if w.Code != http.StatusOK {
		s.t.Fatalf("%s: %d %s", address, w.Code, w.Body)
	}
	return w.Body.String()
}

// parsed is a feed as a reader that knows of namespaces finds it.
type parsed struct {
	ID      string `xml:"id"`
	Links   []link `xml:"link"`
	Entries []struct {
		entry
		Parent reply `xml:"http://purl.org/syndication/thread/1.0 in-reply-to"`
	} `xml:"http://www.w3.org/2005/Atom entry"`
}

func (s *site) feed(address string) (f parsed) {
	s.t.Helper()
	check.OK(s.t, xml.Unmarshal([]byte(s.text(address)), &f))
	return f
}

func linkIn(links []link, relation string) link {
	for _, l := range links {
		if l.Relation == relation {
			return l
		}
	}
	return link{}
}

// titles follows a feed through all of its pages.
func (s *site) titles(home string) (all []string) {
	s.t.Helper()
	for address := home + feedFile; address != ""; {
		f := s.feed(address)
		for _, e := range f.Entries {
			all = append(all, e.Title)
		}
		address = linkIn(f.Links, "next").Address
	}
	return all
}

func (s *site) wantAbsent(what, address string) {
	s.t.Helper()
	check.Equal(s.t, what, s.get(address).Code, http.StatusNotFound)
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.3000s", part, text)
		}
	}
}

// plant posts to alice's blog under a certificate that no server has issued.
func (s *site) plant(owner *uatest.Device, as keys.Address, summary tism.Summary) tism.ID {
	s.t.Helper()
	invite := check.Must(owner.Invite(owner.Ctx, "notes", target.Rights{Post: true}))(s.t)
	charter := tatest.Operate(s.Server, wire.Exhibit, wire.ExhibitRequest{Name: "notes"}).Charter
	account, identity := keys.NewPhrase().Root().Account(1)
	speaker := keys.NewSpeaker(keys.Certify(keys.NewSecret().Signer(), as, identity), account.Voice())
	key, now := tism.NewKey(), tism.At(s.Now())
	message := check.Sure(tism.Seal(tism.Draft{Summary: summary, Created: now, Body: bytes.NewReader([]byte("Planted."))}, speaker, key, nil))
	access := check.Sure(target.Unlock(charter.Descriptor, invite.Secrets()))
	item := check.Sure(access.Append(target.Posting{TISM: message, Box: target.Box{Key: key}, Home: "a.example", Time: now}, speaker))
	tatest.Operate(s.Server, wire.Admit, wire.Admission{Items: []wire.MarkedItem{{Item: item}}})
	return message.ID()
}
