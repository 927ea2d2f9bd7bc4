package archive

import (
	"net"
	"slices"
	"testing"

	"github.com/emersion/go-imap/v2"
)

func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	for address, want := range map[string]bool{"127.0.0.1": true, "::1": true, "10.0.0.1": false, "192.0.2.1": false} {
		if got := (account{}).mayBePlain(&net.TCPAddr{IP: net.ParseIP(address)}); got != want {
			t.Errorf("%s: got %v", address, got)
		}
	}
}

type notes []string

func (*notes) Progress(string, int64, int64) {}
func (n *notes) Note(text string)            { *n = append(*n, text) }

func TestWhichMailboxesGoWhere(t *testing.T) {
	box := func(name string, attrs ...imap.MailboxAttr) *imap.ListData {
		return &imap.ListData{Mailbox: name, Delim: '.', Attrs: attrs}
	}
	listed := []*imap.ListData{
		box("INBOX"), box("INBOX.Gesendet", imap.MailboxAttrSent), box("INBOX.A", imap.MailboxAttrNoSelect), box("INBOX.A.b/c"),
		box("INBOX.All", imap.MailboxAttrAll), box("shared.sales"),
	}
	spaces := &imap.NamespaceData{Personal: []imap.NamespaceDescriptor{{Prefix: "INBOX."}}, Shared: []imap.NamespaceDescriptor{{Prefix: "shared."}}}
	for asked, want := range map[string][]string{
		"": {"inbox", "A/b_c", "sent"}, "INBOX.A": {"A/b_c"}, "INBOX/A": {"A/b_c"}, "a": {"A/b_c"}, "All": {"All"}, "shared/sales": {"shared/sales"},
	} {
		var said notes
		s := &remote{reading: &reading{ImportOptions: ImportOptions{Watcher: &said}}, account: account{folder: asked}}
		var got []string
		for _, m := range s.choose(listed, spaces) {
			got = append(got, m.folder)
		}
		if !slices.Equal(got, want) || asked == "" && len(said) != 2 {
			t.Errorf("%q gives %q, and notes %q", asked, got, said)
		}
	}
}
