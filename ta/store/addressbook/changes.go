package addressbook

import (
	"cmp"
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// These limits keep all of a user's addresses within one reply, and the posts
// for one address within one request.
const (
	maxDomains     = 100
	maxShares      = 2000
	maxMemberships = 100
	maxMembers     = wire.MaxItems
)

// AddDomain adds a further domain, if it is not one already.
func (b Book) AddDomain(domain keys.Domain) error {
	switch {
	case domain.Check() != nil:
		return wire.Invalid.Wrap(domain.Check())
	case domain == b.Home:
		return wire.Exists.Errorf("%s is this server's own domain", domain)
	case !b.Serves(domain) && domains.Count(b.Tx, kv.Range{}) >= maxDomains:
		return wire.TooLarge.Errorf("a server may have %d further domains", maxDomains)
	}
	domains.Put(b.Tx, kv.Word(domain), domain)
	return nil
}

// RemoveDomain removes a further domain at which no address of its own is left.
func (b Book) RemoveDomain(domain keys.Domain) error {
	switch {
	case domain == b.Home:
		return wire.Invalid.Errorf("%s is this server's own domain, which cannot be removed", domain)
	case !b.Serves(domain):
		return unserved(domain)
	}
	for _, shared := range shares.Scan(b.Tx, kv.Range{}) {
		if shared.Domain == domain {
			return wire.Exists.Errorf("%s still has the shared address %s; remove that first, with `umsd address rm`", domain, shared.Alias)
		}
	}
	if err := b.unlisted("", domain); err != nil {
		return err
	}
	domains.Delete(b.Tx, kv.Word(domain))
	return nil
}

func unserved(domain keys.Domain) error {
	return wire.NotFound.Errorf("%.253s is not a domain of this server; `umsd domain ls` lists them", domain)
}

// Share makes a shared address, or replaces its members.
func (b Book) Share(shared wire.Shared) error {
	shared.Members = slices.Compact(slices.Sorted(slices.Values(shared.Members)))
	if err := cmp.Or(b.sound(shared), b.unlisted(shared.Name, shared.Domain), b.Unaliased(shared.Name, shared.Domain, "")); err != nil {
		return err
	}
	others, memberships := 0, map[keys.Name]int{}
	for _, other := range shares.Scan(b.Tx, kv.Range{}) {
		if other.Alias != shared.Alias {
			others++
			for _, member := range other.Members {
				memberships[member]++
			}
		}
	}
	if others >= maxShares {
		return wire.TooLarge.Errorf("a server may have %d shared addresses", maxShares)
	}
	for _, member := range shared.Members {
		if memberships[member] >= maxMemberships {
			return wire.TooLarge.Errorf("%s has %d shared addresses, which is the most that a user may", member, maxMemberships)
		}
	}
	shares.Put(b.Tx, shareKey(shared.Alias), shared)
	return nil
}

func (b Book) sound(shared wire.Shared) error {
	switch {
	case shared.Check() != nil:
		return wire.Invalid.Wrap(shared.Check())
	case shared.Name == wire.GatewayName:
		return errReserved
	case b.IsUser(shared.Name):
		return wire.Exists.Errorf("%s is a user's name; choose another for the shared address, or first remove the account with `umsd user rm`", shared.Name)
	case shared.Domain != "" && !b.Serves(shared.Domain):
		return unserved(shared.Domain)
	case len(shared.Members) == 0:
		return wire.Invalid.Errorf("a shared address needs a member")
	case len(shared.Members) > maxMembers:
		return wire.TooLarge.Errorf("a shared address may have %d members", maxMembers)
	}
	for _, member := range shared.Members {
		if !b.IsUser(member) {
			return wire.NotFound.Errorf("there is no user %.64s; `umsd user ls` lists them", member)
		}
	}
	return nil
}

// Unshare removes a shared address.
func (b Book) Unshare(alias wire.Alias) error {
	if !shares.Has(b.Tx, shareKey(alias)) {
		return wire.NotFound.Errorf("there is no shared address %.320s; `umsd address ls` lists them", alias)
	}
	shares.Delete(b.Tx, shareKey(alias))
	return nil
}

var errReserved = wire.Exists.Errorf("%s is the name of the server's own gateway; choose another", wire.GatewayName)

// Vacant returns an error if a name is kept from users.
func (b Book) Vacant(name keys.Name) error {
	switch {
	case name == wire.GatewayName:
		return errReserved
	case shares.Any(b.Tx, kv.Word(name)):
		return wire.Exists.Errorf("%s is a shared address; choose another name, or remove it with `umsd address rm`", name)
	}
	return cmp.Or(b.unlisted(name, ""), b.Unaliased(name, "", ""))
}

func (b Book) unlisted(name keys.Name, domain keys.Domain) error {
	if list, taken := b.ListAt(name, domain); taken {
		return wire.Exists.Errorf("%s is a mailing list; have its owner close it first, or remove it with `umsd list rm`", list)
	}
	return nil
}

// Strike takes a user out of the book, with their aliases and the shared addresses that
// have nobody else.
func (b Book) Strike(user keys.Name, made tism.Time) {
	b.Leave(user, made)
	for _, held := range b.Aliases(user, "", 0) {
		b.DropAlias(held.Alias.Address)
	}
	for _, shared := range b.Memberships(user) {
		if shared.Members = slices.DeleteFunc(shared.Members, func(name keys.Name) bool { return name == user }); len(shared.Members) > 0 {
			shares.Put(b.Tx, shareKey(shared.Alias), shared)
		} else {
			shares.Delete(b.Tx, shareKey(shared.Alias))
		}
	}
}
