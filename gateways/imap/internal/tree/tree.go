// Package tree shows an account's folders as IMAP's hierarchy of mailboxes.
package tree

import (
	"maps"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
	"golang.org/x/text/cases"

	"example.org/ums/ua"
)

// Separator stands between the levels of a name.
const Separator = '/'

// standard has the folders that every account has, as mail clients name them,
// with their uses (RFC 6154 section 2).
var standard = map[ua.Folder]struct {
	name string
	use  imap.MailboxAttr
}{
	ua.Inbox:    {name: "INBOX"},
	ua.Drafts:   {"Drafts", imap.MailboxAttrDrafts},
	ua.Sent:     {"Sent", imap.MailboxAttrSent},
	ua.Archive:  {"Archive", imap.MailboxAttrArchive},
	ua.Junk:     {"Junk", imap.MailboxAttrJunk},
	ua.Trash:    {"Trash", imap.MailboxAttrTrash},
	ua.Requests: {name: "Requests"},
	ua.Refused:  {name: "Refused"},
}

// Node is a name in the hierarchy.
type Node struct {
	// Name is spelt like its parent, as far as that goes.
	Name string
	// Folder is nil if there is only the name: that of a parent, or of a subscription.
	Folder *ua.FolderInfo

	parent     *Node
	use        imap.MailboxAttr
	subscribed bool
	// These say what there is anywhere below it.
	hasFolders, hasSubscribed bool
}

// Tree has every folder and subscription, and all their parents.
type Tree struct {
	nodes map[string]*Node // by folded name
}

// New arranges folders and subscriptions.
func New(folders []ua.FolderInfo, subscriptions []ua.Folder) Tree {
	t := Tree{map[string]*Node{}}
	// A folder comes before those below it, so that its own spelling counts.
	shortest := func(a, b ua.FolderInfo) int { return len(a.Name) - len(b.Name) }
	for _, folder := range slices.SortedStableFunc(slices.Values(folders), shortest) {
		node := t.node(string(folder.Name))
		node.Folder = &folder
		for above := node.parent; above != nil; above = above.parent {
			above.hasFolders = true
		}
	}
	for _, name := range subscriptions {
		node := t.node(string(name))
		node.subscribed = true
		for above := node.parent; above != nil; above = above.parent {
			above.hasSubscribed = true
		}
	}
	return t
}

func (t Tree) node(name string) *Node {
	key := cases.Fold().String(name)
	if t.nodes[key] != nil {
		return t.nodes[key]
	}
	node := &Node{Name: name}
	if known, ok := standard[ua.Folder(key)]; ok {
		node.Name, node.use = known.name, known.use
	} else if cut := strings.LastIndexByte(name, Separator); cut > 0 {
		node.parent = t.node(name[:cut])
		node.Name = node.parent.Name + name[cut:]
	}
	t.nodes[key] = node
	return node
}

// sorted returns the inbox, and then the others by name, parents first.
func (t Tree) sorted() []*Node {
	var nodes []*Node
	for _, key := range slices.Sorted(maps.Keys(t.nodes)) {
		if ua.Folder(key) == ua.Inbox {
			nodes = slices.Insert(nodes, 0, t.nodes[key])
		} else {
			nodes = append(nodes, t.nodes[key])
		}
	}
	return nodes
}

// Name returns the name by which mail clients know a folder.
func Name(folder ua.Folder) string { return New(nil, nil).node(string(folder)).Name }
