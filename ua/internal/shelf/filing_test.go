package shelf

import (
	"cmp"
	"slices"
	"testing"
)

func TestWhereItsPostsPutAMessage(t *testing.T) {
	type folders = []FolderID
	in := func(folder FolderID) post { return post{Verdict: verdict{Folder: folder}} }
	sent, keptCopy := post{Recipients: []string{"bob"}, Verdict: verdict{Folder: Sent}}, post{Kept: true, Verdict: verdict{Folder: Inbox}}
	for _, c := range []struct {
		name  string
		posts []post
		want  folders
	}{
		{"from a stranger", []post{in(Requests)}, folders{Requests}},
		{"twice", []post{in(Inbox), in(Inbox)}, folders{Inbox}},
		{"from a stranger and a contact", []post{in(Requests), in(Inbox)}, folders{Inbox}},
		{"from someone blocked and a stranger", []post{in(Refused), in(Requests)}, folders{Requests}},
		{"also to a mailbox", []post{in(Inbox), in("orders")}, folders{Inbox, "orders"}},
		{"to oneself", []post{in(Inbox), sent}, folders{Sent, Inbox}},
		{"one's own, from a stranger", []post{in(Requests), sent}, folders{Sent}},
		{"kept, and not yet expired", []post{keptCopy, in("codes")}, folders{"codes"}},
	} {
		slices.SortStableFunc(c.posts, func(a, b post) int { return cmp.Compare(a.rank(), b.rank()) })
		var got folders
		for _, made := range copiesOf(c.posts) {
			got = append(got, made.Folder)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
