package atom

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/kiosk"
)

// Prefix starts every path that the gateway serves.
const Prefix = "/public/"

const feedFile = "feed.atom"

// Addresses are those of one blog or digest.
type Addresses struct {
	// Home is the page with its latest posts, and Feed the same as Atom.
	Home, Feed string
}

// At returns the addresses of the public target that has a name at a site. With no
// site they are paths.
func At(site wire.Site, name string) Addresses {
	page := string(site) + Prefix + url.PathEscape(name) + "/"
	return Addresses{page, page + feedFile}
}

// publication is one with the addresses that an answer is to use.
type publication struct {
	*kiosk.Publication
	Addresses
}

func (a Addresses) post(id tism.ID) string { return a.Home + "posts/" + id.String() }

// file ends in the name only for programs that save under the end of an address.
func (a Addresses) file(id tism.ID, index int, name string) string {
	return a.post(id) + "/" + strconv.Itoa(index+1) + "/" + url.PathEscape(name)
}

// below returns the address of a page or feed that starts below an entry, if any.
func below(address string, entry target.EntryID) string {
	if entry == (target.EntryID{}) {
		return address
	}
	return address + "?before=" + entry.String()
}

// start reverses below.
func start(r *http.Request) (target.EntryID, error) {
	if !r.URL.Query().Has("before") {
		return target.EntryID{}, nil
	}
	id, err := parseID(r.URL.Query().Get("before"))
	return target.EntryID(id), err
}

func parseID(text string) (tism.ID, error) {
	id, err := tism.ParseID(text)
	return id, wire.NotFound.Wrap(err)
}

// mid spells a Message-ID as a URI (RFC 2392 section 2).
func mid(identifier string) string { return "mid:" + url.PathEscape(identifier) }

// entryID is the same wherever a message is posted, and no other can have it.
func entryID(id tism.ID) string { return mid(id.String() + "@ums.invalid") }

// fileName is a name that is safe in a path, a header and a directory.
func fileName(name string) string {
	const longest = 100
	name = line(name)
	runes := []rune(strings.TrimLeft(name[strings.LastIndexAny(name, `/\`)+1:], ". "))
	if len(runes) == 0 {
		return "attachment"
	}
	return string(runes[max(0, len(runes)-longest):])
}
