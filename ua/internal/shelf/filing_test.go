package shelf

import (
	"slices"
	"testing"
)

func TestWhereAFurtherCopyPutsAMessage(t *testing.T) {
	type folders = []Folder
	for _, c := range []struct {
		name   string
		before filing
		copy   Folder
		want   folders
	}{
		{"the first copy", filing{}, Requests, folders{Requests}},
		{"after deletion", filing{Moved: true}, Refused, folders{Refused}},
		{"a repeat", filing{Folders: folders{Inbox}}, Inbox, folders{Inbox}},
		{"from a contact after a stranger", filing{Folders: folders{Requests}}, Inbox, folders{Inbox}},
		{"from a stranger after someone blocked", filing{Folders: folders{Refused}}, Requests, folders{Requests}},
		{"from someone blocked after a stranger", filing{Folders: folders{Requests}}, Refused, folders{Requests}},
		{"from a stranger after a contact", filing{Folders: folders{Inbox}}, Requests, folders{Inbox}},
		{"also to a mailbox", filing{Folders: folders{Inbox}}, "orders", folders{Inbox, "orders"}},
		{"to oneself", filing{Folders: folders{Sent}}, Inbox, folders{Sent, Inbox}},
		{"one's own, from a stranger", filing{Folders: folders{Sent}}, Requests, folders{Sent}},
		{"after the user moved it", filing{Folders: folders{Refused}, Moved: true}, Inbox, folders{Refused}},
	} {
		if got := c.before.with(c.copy).Folders; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
