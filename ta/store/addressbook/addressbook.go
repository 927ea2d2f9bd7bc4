// Package addressbook is the part of a store that says who is behind an address.
//
// Every user has their name at each of the agent's domains. Any other name is a
// shared address, at one domain or at all, or an alias, and never a user's. Postmaster,
// while it is none of those, stands for the oldest account that has joined.
package addressbook

import (
	"slices"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// The tables, each with its key.
const (
	domains   kv.Table[keys.Domain] = "domains"   // further domain
	shares    kv.Table[wire.Shared] = "shares"    // name, domain or none
	seniority kv.Table[keys.Name]   = "seniority" // when an account that has joined was made, name
)

// Book is the addresses within one transaction.
type Book struct {
	Tx *kv.Tx
	// Home is the agent's own domain.
	Home   keys.Domain
	IsUser func(keys.Name) bool
	// ListAt returns a mailing list with a name and a domain, either of which may be empty for any.
	ListAt func(keys.Name, keys.Domain) (keys.Address, bool)
}

func shareKey(a wire.Alias) kv.Key { return kv.Join(kv.Word(a.Name), kv.Word(a.Domain)) }

func seniorityKey(name keys.Name, made tism.Time) kv.Key { return kv.Join(made.Bytes(), kv.Word(name)) }

// Join notes that an account has joined.
func (b Book) Join(name keys.Name, made tism.Time) {
	seniority.Put(b.Tx, seniorityKey(name, made), name)
}

// Leave undoes Join, for an account that has moved away.
func (b Book) Leave(name keys.Name, made tism.Time) { seniority.Delete(b.Tx, seniorityKey(name, made)) }

// Domains returns the agent's domains, its own first.
func (b Book) Domains() []keys.Domain {
	return slices.Insert(domains.Values(b.Tx, kv.Range{}), 0, b.Home)
}

// Serves reports whether a domain is one of the agent's.
func (b Book) Serves(domain keys.Domain) bool {
	return domain == b.Home || domains.Has(b.Tx, kv.Word(domain))
}

// IsAccount reports whether an address is the one that a user's card has.
func (b Book) IsAccount(address keys.Address) bool {
	return address.Domain() == b.Home && b.IsUser(address.Name())
}

// Users returns those whom an address stands for, if there are any.
func (b Book) Users(address keys.Address) []keys.Name {
	name := address.Name()
	switch {
	case !b.Serves(address.Domain()):
		return nil
	case b.IsUser(name):
		return []keys.Name{name}
	}
	for _, domain := range []keys.Domain{address.Domain(), ""} {
		if shared, ok := shares.Get(b.Tx, shareKey(wire.Alias{Name: name, Domain: domain})); ok {
			return shared.Members
		}
	}
	if name == wire.Postmaster {
		return seniority.Values(b.Tx, kv.Range{Limit: 1})
	}
	return nil
}

// Addresses returns all that stand for a user, their account's first.
func (b Book) Addresses(user keys.Name) []keys.Address {
	names := []keys.Name{wire.Postmaster}
	for _, shared := range b.Memberships(user) {
		names = append(names, shared.Name)
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name keys.Name) bool { return name == user })
	var found []keys.Address
	served := b.Domains()
	for _, name := range slices.Insert(names, 0, user) {
		for _, domain := range served {
			if slices.Contains(b.Users(name.At(domain)), user) {
				found = append(found, name.At(domain))
			}
		}
	}
	return found
}

// Memberships returns the shared addresses that a user is behind.
func (b Book) Memberships(user keys.Name) []wire.Shared {
	return slices.DeleteFunc(shares.Values(b.Tx, kv.Range{}), func(s wire.Shared) bool { return !slices.Contains(s.Members, user) })
}

// Shares returns the first shared addresses that come after one.
func (b Book) Shares(after wire.Alias, limit int) []wire.Shared {
	return shares.Values(b.Tx, kv.Range{After: shareKey(after), Limit: limit})
}

// Audit reports whatever contradicts the package comment. It is told when each
// account that has joined was made.
func (b Book) Audit(joined map[keys.Name]tism.Time, fault func(format string, args ...any)) {
	b.auditAliases(fault)
	for key, domain := range domains.Scan(b.Tx, kv.Range{}) {
		if domain == b.Home || domain.Check() != nil || !slices.Equal(key, kv.Word(domain)) {
			fault("the further domain %q is not sound", domain)
		}
	}
	for key, shared := range shares.Scan(b.Tx, kv.Range{}) {
		if b.sound(shared) != nil || !slices.Equal(key, shareKey(shared.Alias)) {
			fault("the shared address %q has a wrong name, domain or member", shared.Alias)
		}
	}
	for name, made := range joined {
		if found, _ := seniority.Get(b.Tx, seniorityKey(name, made)); found != name {
			fault("%s has joined and has no seniority", name)
		}
	}
	if count := seniority.Count(b.Tx, kv.Range{}); count != len(joined) {
		fault("%d accounts have seniority, and %d have joined", count, len(joined))
	}
}
