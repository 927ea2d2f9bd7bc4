package addressbook

import (
	"cmp"
	"slices"

	"example.org/ums/internal/codec"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/alias"
	"example.org/ums/ta/wire/record"
)

// The tables of aliases, each with its key. They have the names that this agent has given
// out, and those that accounts have brought from other agents.
const (
	aliases     kv.Table[wire.HeldAlias] = "aliases"      // address
	aliasOwners kv.Table[keys.Address]   = "alias-owners" // account, address
)

func ownerKey(account keys.Name, address keys.Address) kv.Key {
	return kv.Join(kv.Word(account), kv.Word(address))
}

// Alias returns the one at an address. One that its owner has removed is still there,
// to be told to those who ask, unless the name has another use by now.
func (b Book) Alias(address keys.Address) (wire.HeldAlias, bool) {
	held, ok := aliases.Get(b.Tx, kv.Word(address))
	return held, ok && (!held.Alias.Removed() || b.unused(address) == nil)
}

// Aliases returns the first of an account's, or with none of everyone's, after an address.
func (b Book) Aliases(account keys.Name, after keys.Address, limit int) (page []wire.HeldAlias) {
	if account == "" {
		return aliases.Values(b.Tx, kv.Range{After: kv.Word(after), Limit: limit})
	}
	for _, address := range aliasOwners.Values(b.Tx, kv.Range{Prefix: kv.Word(account), After: ownerKey(account, after), Limit: limit}) {
		held, _ := aliases.Get(b.Tx, kv.Word(address))
		page = append(page, held)
	}
	return page
}

// Unaliased returns an error if a name at a domain, or with none at any, is an alias of
// anyone but one account.
func (b Book) Unaliased(name keys.Name, domain keys.Domain, but keys.Name) error {
	address := name.At(cmp.Or(domain, b.Home))
	if held, ok := aliases.Get(b.Tx, kv.Word(address)); ok && !held.Alias.Removed() && held.Account != but {
		return wire.Exists.Errorf("%s is an alias of %s's; choose another name, or have the operator remove it with `umsd alias rm`", address, held.Account)
	}
	return nil
}

func (b Book) unused(address keys.Address) error {
	if len(b.Users(address)) > 0 {
		return wire.Exists.Errorf("%s is a user's or a shared address; choose another name", address)
	}
	if _, taken := b.ListAt(address.Name(), address.Domain()); taken {
		return wire.Exists.Errorf("%s is a mailing list; choose another name", address)
	}
	return nil
}

// SetAlias takes a verified version of an alias, if it is later than the one here or its
// name is free.
func (b Book) SetAlias(account keys.Name, a alias.Alias) error {
	old, had := aliases.Get(b.Tx, kv.Word(a.Address))
	same := had && old.Alias.Owner.Root == a.Owner.Root
	switch live := had && !old.Alias.Removed(); {
	case len(codec.Encode(a)) > record.MaxValue:
		return wire.TooLarge.Errorf("%s is past the directory's limit of %d bytes; give it fewer legs", a.Address, record.MaxValue)
	case same && old.Alias.Signature == a.Signature && old.Alias.Rank() == a.Rank():
	case same && !old.Alias.Rank().Before(a.Rank()):
		return wire.Exists.Errorf("%s has a later version, from another of your devices; look at it, and try again", a.Address)
	case live && !same:
		return wire.Exists.Errorf("%s is a colleague's alias; choose another name", a.Address)
	case !live && !a.Removed() && b.unused(a.Address) != nil:
		return b.unused(a.Address)
	case old.Account != account && aliasOwners.Count(b.Tx, kv.Range{Prefix: kv.Word(account)}) >= wire.MaxAliases:
		return wire.TooLarge.Errorf("an account may have %d aliases, with those that it has removed in the last 8 days", wire.MaxAliases)
	}
	b.DropAlias(a.Address)
	aliases.Put(b.Tx, kv.Word(a.Address), wire.HeldAlias{Alias: a, Account: account})
	aliasOwners.Put(b.Tx, ownerKey(account, a.Address), a.Address)
	return nil
}

// DropAlias forgets an alias, if there is one.
func (b Book) DropAlias(address keys.Address) {
	if old, had := aliases.Get(b.Tx, kv.Word(address)); had {
		aliases.Delete(b.Tx, kv.Word(address))
		aliasOwners.Delete(b.Tx, ownerKey(old.Account, address))
	}
}

func (b Book) auditAliases(fault func(format string, args ...any)) {
	count := 0
	for key, held := range aliases.Scan(b.Tx, kv.Range{}) {
		a := held.Alias
		if count++; a.Verify() != nil || !slices.Equal(key, kv.Word(a.Address)) || !b.IsUser(held.Account) || !aliasOwners.Has(b.Tx, ownerKey(held.Account, a.Address)) {
			fault("the alias %q is false, misplaced or nobody's", a.Address)
		}
		if a.Address.Domain() == b.Home && !a.Removed() && b.unused(a.Address) != nil {
			fault("the name of the alias %q has another use", a.Address)
		}
	}
	if owned := aliasOwners.Count(b.Tx, kv.Range{}); owned != count {
		fault("there are %d aliases, and %d have owners", count, owned)
	}
}
