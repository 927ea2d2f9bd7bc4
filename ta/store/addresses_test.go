package store_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/store/addressbook"
	"example.org/ums/ta/store/tables"
	"example.org/ums/ta/store/users"
	"example.org/ums/ta/wire"
)

func share(name keys.Name, domain keys.Domain, members ...keys.Name) users.Readdress {
	return users.Readdress{Share: &wire.Shared{Alias: wire.Alias{Name: name, Domain: domain}, Members: members}}
}

func further(domain keys.Domain) users.Readdress { return users.Readdress{AddDomain: &domain} }

// behind returns the users who get an address's mail, or the kind of its refusal.
func (r *rig) behind(address keys.Address) string {
	residents, err := users.Residents(r.Store, address)
	if err != nil {
		return string(sample.KindOf(err))
	}
	var names []keys.Name
	for _, resident := range residents {
		names = append(names, resident.Name)
	}
	return fmt.Sprint(names)
}

func TestWhoIsBehindAnAddress(t *testing.T) {
	r := newRig(t)
	r.join("alice", roomy)
	r.pass(time.Second)
	r.join("bob", roomy)
	do(r, users.AddAccount{Name: "carol"})
	do(r, further("more.example"))
	do(r, share("support", "", "bob", "alice", "carol", "bob"))
	do(r, share("support", "more.example", "bob"))
	do(r, share("sales", here, "carol"))
	do(r, share("postmaster", "more.example", "bob"))
	all := map[keys.Address]string{
		"alice@here.example": "[alice]", "alice@more.example": "[alice]", "alice@elsewhere.example": "denied",
		"support@here.example": "[alice bob]", "support@more.example": "[bob]",
		"carol@here.example": "[]", "sales@here.example": "[]", "sales@more.example": "not-found",
		"postmaster@here.example": "[alice]", "postmaster@more.example": "[bob]", "postmaster@elsewhere.example": "denied",
		"mailer-daemon@here.example": "not-found", "suppor@here.example": "not-found",
	}
	for address, want := range all {
		sample.Equal(t, string(address), r.behind(address), want)
	}
	for name, want := range map[keys.Name]string{
		"alice": "[alice@here.example alice@more.example postmaster@here.example support@here.example]",
		"bob":   "[bob@here.example bob@more.example postmaster@more.example support@here.example support@more.example]",
	} {
		own := check.Sure(users.ConsultAddresses(r.Store, func(b addressbook.Book) []keys.Address { return b.Addresses(name) }))
		sample.Equal(t, "the addresses of "+string(name), fmt.Sprint(own), want)
	}
}

func TestPostmasterIsTheOldestAccountThatHasJoined(t *testing.T) {
	r := newRig(t)
	postmaster := wire.Postmaster.At(here)
	do(r, users.AddAccount{Name: "zoe"})
	sample.Equal(t, "before anyone joins", r.behind(postmaster), "[]")
	r.pass(time.Second)
	r.join("bob", roomy)
	sample.Equal(t, "while the oldest has not", r.behind(postmaster), "[bob]")
	r.join("zoe", roomy)
	sample.Equal(t, "once she has, by a second link", r.behind(postmaster), "[zoe]")
	r.join(wire.Postmaster, roomy)
	sample.Equal(t, "with a user of that name", r.behind(postmaster), "[postmaster]")
}

func TestTheAddressBookHasLimits(t *testing.T) {
	r := newRig(t)
	r.join("alice", roomy)
	// until repeats a change within one commit, and returns how often it succeeded.
	until := func(change func(b addressbook.Book, n int) error) (count int) {
		do(r, improvised(func(tx *tables.Tx) error {
			for count < 1000 && change(tx.AddressBook(), count) == nil {
				count++
			}
			return nil
		}))
		return count
	}
	domains := until(func(b addressbook.Book, n int) error { return b.AddDomain(keys.Domain(fmt.Sprintf("d%d.example", n))) })
	shares := until(func(b addressbook.Book, n int) error {
		return b.Share(*share(keys.Name(fmt.Sprint("s", n)), "", "alice").Share)
	})
	sample.Equal(t, "domains and memberships", [2]int{domains, shares}, [2]int{100, 100})
	refused(r, wire.TooLarge, further("more.example"))
	refused(r, wire.TooLarge, share("more", "", "alice"))
	do(r, further("d0.example"))
	do(r, share("s0", "", "alice"))
	var crowd []keys.Name
	for n := range wire.MaxItems + 1 {
		crowd = append(crowd, keys.Name(fmt.Sprint("u", n)))
	}
	refused(r, wire.TooLarge, share("all", "", crowd...))
	for _, name := range []keys.Name{"", "Support", "a\x00b"} {
		refused(r, wire.Invalid, share(name, "", "alice"))
	}
	refused(r, wire.Invalid, share("none", ""))
}

func hosting(name keys.Name) users.AddHosted {
	return users.AddHosted{
		AddUserRequest: wire.AddUserRequest{Name: name, Quota: roomy}, Founding: *sample.NewPerson(name.At(here)).Founding,
		Device: newKey(), Vault: wire.Vault{Escrow: []byte("escrow"), Passwords: []wire.Password{{Label: "first", Sealed: []byte("1")}}},
	}
}

func TestAHostedAccountIsMadeWholeOrNotAtAll(t *testing.T) {
	r := newRig(t)
	alice, carol := r.join("alice", roomy), hosting("carol")
	do(r, carol)
	do(r, carol)
	refused(r, wire.Exists, hosting("carol"))
	refused(r, wire.Exists, hosting("alice"))
	refused(r, wire.Exists, users.AddAccount{Name: "carol"})

	thief := hosting("dan")
	thief.Device = alice.device.Key
	refused(r, wire.Exists, thief)
	accounts := check.Sure(users.Accounts(r.Store, ""))
	sample.Equal(t, "accounts", fmt.Sprint(len(accounts), accounts[0].Hosted, accounts[1].Hosted), "2 false true")
}

func TestAVaultHasOnePasswordForEachLabel(t *testing.T) {
	r := newRig(t)
	do(r, hosting("carol"))
	set := func(label, sealed string) users.SetPassword {
		return users.SetPassword{Name: "carol", Password: wire.Password{Label: label, Sealed: []byte(sealed)}}
	}
	for n := range users.MaxPasswords - 1 {
		do(r, set(fmt.Sprint(n), "2"))
	}
	refused(r, wire.TooLarge, set("more", "2"))
	do(r, set("first", "3"))
	do(r, users.RemovePassword(set("0", "")))
	refused(r, wire.NotFound, users.RemovePassword(set("0", "")))
	refused(r, wire.NotFound, users.SetPassword{Name: "nobody"})
	passwords := check.Sure(users.Vault(r.Store, "carol")).Passwords
	sample.Equal(t, "passwords", len(passwords), users.MaxPasswords-1)
	sample.Equal(t, "the replaced one is kept", slices.ContainsFunc(passwords, func(p wire.Password) bool { return string(p.Sealed) == "1" }), false)
}
