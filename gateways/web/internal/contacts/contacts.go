// Package contacts shows whom the user has accepted or blocked, and what is known of
// their keys.
package contacts

import (
	"embed"
	"slices"
	"strings"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/keys"
	"example.org/ums/ua"
)

//go:embed *.html
var templates embed.FS

// Add adds the pages.
func Add(site *user.Site) {
	site.Handle("GET "+link.Contacts, showAll)
	for pattern, handle := range map[string]func(*user.Visit, ua.Contact) error{
		"GET /contact":          show,
		"POST /contact/add":     accept,
		"POST /contact/block":   block,
		"POST /contact/compare": compare,
		"POST /contact/trust":   trust,
		"POST /contact/unseal":  unseal,
	} {
		site.Handle(pattern, func(v *user.Visit) error {
			address, err := keys.ParseAddress(v.Field("address"))
			if err != nil {
				return err
			}
			c, err := v.Desk.KnownContact(address)
			if err != nil {
				return err
			}
			return handle(v, c)
		})
	}
}

// person is a contact, with the ways to them.
type person struct{ ua.Contact }

func (p person) Page() string  { return link.Contact(p.Address) }
func (p person) Write() string { return link.WriteTo(string(p.Address)) }
func (p person) Chat() string  { return link.Talk(string(p.Address)) }

type listPage struct {
	Query   string
	Blocked bool
	// Changed are those whose key may have, whatever the tab and the query.
	Changed []person
	People  page.Leaf[person]
}

var listView = page.NewView[listPage](templates, "contacts.html")

func showAll(v *user.Visit) error {
	p := listPage{Query: v.Field("q"), Blocked: v.Field("show") == string(ua.Blocked)}
	if !v.Refreshing() { // Nothing here is live.
		if err := p.fill(v); err != nil {
			return err
		}
	}
	return listView.Show(v.Visit, page.Head{Title: "Contacts"}, p)
}

func (p *listPage) fill(v *user.Visit) error {
	changed, err := signedOtherwise(v)
	if err != nil {
		return err
	}
	contacts, err := v.Desk.Contacts()
	var found []person
	for _, c := range contacts {
		if c.Disputed && c.Standing != ua.Blocked && !slices.Contains(changed, c.Address) {
			changed = append(changed, c.Address)
		}
		if (c.Standing == ua.Blocked) == p.Blocked && strings.Contains(string(c.Address), strings.ToLower(p.Query)) {
			found = append(found, person{c})
		}
	}
	for _, address := range changed {
		p.Changed = append(p.Changed, person{ua.Contact{Address: address}})
	}
	p.People = page.LeafOf(v.Visit, "people", found)
	return err
}

// signedOtherwise returns those under whose address another key than the pinned one has
// signed a recent request. Such mail is filed nowhere else, and asking every contact's
// server would be slow.
func signedOtherwise(v *user.Visit) (changed []keys.Address, _ error) {
	const recent = 200
	for m, err := range v.Desk.List(ua.Requests, recent) {
		if err != nil {
			return nil, err
		}
		if m.Trust == ua.KeyChanged {
			changed = append(changed, m.From)
		}
	}
	slices.Sort(changed)
	return slices.Compact(changed), nil
}
