package tree

import (
	"regexp"
	"strings"

	"github.com/emersion/go-imap/v2"
	"golang.org/x/text/unicode/norm"

	"example.org/ums/ta/wire"
)

// MaxPatterns bounds the patterns of one LIST, each with its reference, in bytes.
const MaxPatterns = 4096

// Query is what a LIST or LSUB asks for.
type Query struct {
	Reference string
	Patterns  []string
	imap.ListOptions
	// Lsub says that the client knows nothing of RFC 5258.
	Lsub bool
}

// Entry is one line of the answer.
type Entry struct {
	*Node
	imap.ListData
}

var wildcards = strings.NewReplacer(`\\`, `\\`, `\*`, `.*`, `%`, `[^/]*`)

// compile makes a regular expression, as that cannot be made to backtrack.
func (q Query) compile() (*regexp.Regexp, error) {
	var choices []string
	size := 0
	for _, pattern := range q.Patterns {
		if size += len(q.Reference) + len(pattern); size > MaxPatterns {
			return nil, wire.TooLarge.Errorf("the patterns of one LIST can have %d bytes at most", MaxPatterns)
		}
		choices = append(choices, wildcards.Replace(regexp.QuoteMeta(norm.NFC.String(q.Reference+pattern))))
	}
	return regexp.Compile(`(?i)^(?:` + strings.Join(choices, "|") + `)$`)
}

// List answers a query by RFC 9051 section 6.3.9.
func (t Tree) List(q Query) ([]Entry, error) {
	pattern, err := q.compile()
	if err != nil {
		return nil, err
	}
	var matched []*Node
	hides := map[*Node]bool{} // those with a subscription below them that does not match
	for _, node := range t.sorted() {
		if pattern.MatchString(node.Name) {
			matched = append(matched, node)
		} else if node.subscribed {
			for above := node.parent; above != nil; above = above.parent {
				hides[above] = true
			}
		}
	}
	var entries []Entry
	for _, node := range matched {
		wanted := node.Folder != nil || node.hasFolders
		if q.SelectSubscribed {
			wanted = node.subscribed || q.SelectRecursiveMatch && hides[node]
		}
		if wanted && (!q.SelectSpecialUse || node.use != "") {
			entries = append(entries, Entry{node, node.describe(q)})
		}
	}
	return entries, nil
}

func (n *Node) describe(q Query) imap.ListData {
	data := imap.ListData{Mailbox: n.Name, Delim: Separator}
	add := func(attr imap.MailboxAttr, applies bool) {
		if applies {
			data.Attrs = append(data.Attrs, attr)
		}
	}
	add(n.use, n.use != "")
	if q.Lsub {
		add(imap.MailboxAttrNoSelect, !n.subscribed || n.Folder == nil) // RFC 3501 section 6.3.9
		return data
	}
	add(imap.MailboxAttrNoSelect, n.Folder == nil && !q.SelectSubscribed)
	add(imap.MailboxAttrNonExistent, n.Folder == nil && q.SelectSubscribed)
	add(imap.MailboxAttrSubscribed, n.subscribed && (q.SelectSubscribed || q.ReturnSubscribed))
	add(imap.MailboxAttrHasChildren, n.hasFolders)
	add(imap.MailboxAttrHasNoChildren, !n.hasFolders)
	if q.SelectRecursiveMatch && n.hasSubscribed {
		data.ChildInfo = &imap.ListDataChildInfo{Subscribed: true}
	}
	return data
}
