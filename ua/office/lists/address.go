package lists

import (
	"context"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Command is what the tag of a list's address asks for. Since no name has a plus
// sign, none of these addresses can be anyone else's.
type Command string

// The commands. Confirm and bounces need a token, and Unsubscribe may have one.
const (
	post        Command = ""
	owner       Command = "owner"
	subscribe   Command = "subscribe"
	bounces     Command = "bounces"
	Confirm     Command = "confirm"
	Unsubscribe Command = "unsubscribe"
)

// Address is one of a list's: NAME[+COMMAND[-TOKEN]]@DOMAIN.
type Address struct {
	List    keys.Address
	Command Command
	Token   string
}

// parseAddress takes any letter case, since some mail servers change it.
func parseAddress(list keys.Address, tag string) (a Address, known bool) {
	command, token, _ := strings.Cut(strings.ToLower(tag), "-")
	a = Address{list, Command(command), token}
	switch a.Command {
	case post, owner, subscribe:
		return a, token == ""
	case Confirm, bounces:
		return a, token != ""
	}
	return a, a.Command == Unsubscribe
}

func (a Address) String() string {
	local := string(a.List.Name())
	if a.Command != post {
		local += "+" + string(a.Command)
	}
	if a.Token != "" {
		local += "-" + a.Token
	}
	return local + "@" + string(a.List.Domain())
}

// Pages is the path under which each list has its pages.
const Pages = "/lists/"

// Path returns that of the page which does what an address with a token does.
func (a Address) Path() string {
	return Pages + string(a.List) + "/" + string(a.Command) + "/" + a.Token
}

// Find checks a list's address with a tag, which may be empty. If that is the
// owner's, it also returns the user who gets the mail. It gives [wire.NotFound]
// only if there is no such list.
func (m *Manager) Find(ctx context.Context, list keys.Address, tag string) (_ Address, user keys.Address, _ error) {
	view, err := m.consult(ctx, list, wire.Handle{})
	a, known := parseAddress(list, tag)
	switch {
	case err != nil:
	case !known:
		err = refusal("5.1.1", "%s has no such address; it has +subscribe, +unsubscribe and +owner", list)
	case a.Command == owner:
		user = view.List.Owner.At(m.Porter.Home)
	case a.Token != "":
		_, err = m.Holder(ctx, a)
	case view.List.Ended && a.Command != Unsubscribe:
		err = wire.Closed.Errorf("the mailing list %s has been closed", list)
	}
	return a, user, err
}

// refusal has a status of RFC 3463.
func refusal(status, format string, args ...any) error {
	return wire.Denied.Errorf(format, args...).WithStatus(status)
}
