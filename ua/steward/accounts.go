package steward

import (
	"fmt"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Address takes a user's name alone, or with the server's own domain.
func Address(text string, own keys.Domain) (keys.Address, error) {
	if !strings.Contains(text, "@") {
		name, err := keys.ParseName(text)
		return name.At(own), err
	}
	address, err := keys.ParseAddress(text)
	if err == nil && address.Domain() != own {
		err = fmt.Errorf("%s is not an address at %s; give the name alone", address, own)
	}
	return address, err
}

// State says in a word or two how an account stands.
type State string

// The states.
const (
	Active    State = "active"
	NotJoined State = "not joined"
	Disabled  State = "disabled"
	Removing  State = "being removed"
	Arriving  State = "moving here"
	Moved     State = "moved"
)

// StateOf returns that of an account.
func StateOf(a wire.Account) State {
	switch {
	case a.Removing:
		return Removing
	case a.Disabled != 0:
		return Disabled
	case a.Arriving:
		return Arriving
	case a.Moved != "":
		return Moved
	case len(a.Devices) == 0:
		return NotJoined
	}
	return Active
}

// Devices counts those of an account that are not revoked.
func Devices(a wire.Account) (n int) {
	for _, d := range a.Devices {
		if d.Revoked == 0 {
			n++
		}
	}
	return n
}

// OwnTargets says what becomes of the shared targets of a user who has been disabled,
// since nobody is asked to rotate those. It is empty if there are none.
func OwnTargets(has wire.Belongings) string {
	switch owned := count(has.Shared, "target"); {
	case has.Shared == 0:
		return ""
	case has.Hosted:
		return fmt.Sprintf("They own %s that others use, which `umsd user handover %s --to OTHER` gives to a colleague.", owned, has.Name)
	default:
		return fmt.Sprintf("They own %s that others use, and their keys still open those from any other server: tell the members to go on elsewhere.", owned)
	}
}
