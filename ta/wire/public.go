package wire

import (
	"net/url"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The operations by which a server's web site shows its public targets.
var (
	// WebSite returns the site of a domain's server, or none.
	WebSite = Op[keys.Domain, Site]{"site", quick}
	// Exhibit returns the public target that has a name, or an earlier link of it.
	// To any other name it gives [NotFound].
	Exhibit = Op[ExhibitRequest, Exhibited]{"exhibit", quick}
	// Browse lists the posts of a public target that are neither removed nor expired.
	Browse = Op[BrowseRequest, Browsed]{"browse", quick}
)

// Site is where a server is on the web: a scheme, a host and perhaps a port. It is
// empty for a server that is not.
type Site string

// Check refuses a site that is anything more or less.
func (s Site) Check() error {
	const longest = 300
	u, err := url.Parse(string(s))
	if err != nil || len(s) > longest || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || string(s) != u.Scheme+"://"+u.Host {
		return Invalid.Errorf("%.80q is not the address of a web site; write one like https://example.org, with no path", s)
	}
	return nil
}

// ExhibitRequest names a public target, as [OpenName] does.
type ExhibitRequest struct {
	Name string `cbor:"1,keyasint"`
	// Earlier, if set, asks for the charter of another target that its owner reads.
	Earlier target.ID `cbor:"2,keyasint,omitzero"`
}

// Exhibited is a public target as its owner's agent has it.
type Exhibited struct {
	Invite  target.Invite  `cbor:"1,keyasint"`
	Owner   keys.Address   `cbor:"2,keyasint"`
	Charter target.Charter `cbor:"3,keyasint"`
	// Amended is when the agent learnt of the policy, if it knows.
	Amended tism.Time `cbor:"4,keyasint,omitempty"`
}

// Link is one target of a chain.
type Link struct {
	Target target.ID `cbor:"1,keyasint"`
	// Final is the hash of its list by its successor's word, or zero for the latest.
	// A link whose posts here are not that list has none to show.
	Final keys.Hash `cbor:"2,keyasint,omitzero"`
}

// BrowseRequest asks for up to Limit posts, which is at most [MaxItems].
type BrowseRequest struct {
	Name string `cbor:"1,keyasint"`
	// Links are up to [MaxItems] targets that its owner reads, latest first.
	Links []Link `cbor:"2,keyasint"`
	Limit int    `cbor:"3,keyasint"`
	// Before, if set, is an entry of one of them below which to start.
	Before target.EntryID `cbor:"4,keyasint,omitzero"`
	// Message, if set, asks instead for the posts of one message.
	Message tism.ID `cbor:"5,keyasint,omitzero"`
}

// Browsed has posts, newest first.
type Browsed struct {
	Posts []Listed `cbor:"1,keyasint,omitempty"`
	// Next is the Before that goes on, or zero at the end. A long run of removed
	// posts can leave it set with no Posts.
	Next target.EntryID `cbor:"2,keyasint,omitzero"`
}

// Listed is an entry, and the target that has it.
type Listed struct {
	Target target.ID      `cbor:"1,keyasint"`
	Entry  target.EntryID `cbor:"2,keyasint"`
}
