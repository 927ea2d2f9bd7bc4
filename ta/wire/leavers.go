package wire

import (
	"errors"

	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The operator's operations on the account of someone who leaves.
var (
	// DisableUser shuts all of an account's devices out, or lets them in again. It
	// returns how many targets' owners are asked to rotate.
	DisableUser = Op[Switch, int]{"user-disable", quick}
	// Appraise says what [RemoveUser] would destroy.
	Appraise = Op[keys.Name, Belongings]{"user-appraise", slow}
	// RemoveUser begins the removal of an account, which the agent then finishes by
	// itself, and carries it on for a while.
	RemoveUser = Op[RemovalOrder, Remains]{"user-rm", slow}
	// ActAs makes a request as a device of a hosted account, even a disabled one, and
	// returns the encoded reply.
	ActAs = Op[DeviceRequest, []byte]{"act-as", slow}
	// Bequeath moves targets from one account to another, and returns the charter of each.
	Bequeath = Op[Bequest, []target.Charter]{"user-bequeath", slow}
)

// TellLeft tells a home that a reader of its target has lost their account at the caller. It
// returns once the owner's account has that on disk, or else names the agent to tell, if any.
var TellLeft = Op[Farewell, keys.Domain]{"left", quick}

const (
	// MaxFarewells is how many one agent may bring for one target in [TrailTerm].
	MaxFarewells = 250
	// MaxBequeathed bounds the targets of one [Bequest].
	MaxBequeathed = 32
)

// disabledStatus is "mailbox disabled" (RFC 3463 section 3.3).
const disabledStatus = "5.2.1"

// Disabled returns the refusal that all ways into a disabled account give.
func Disabled() error {
	return Denied.Errorf("this account has been disabled; ask the operator of its server").WithStatus(disabledStatus)
}

// IsDisabled reports whether err is that.
func IsDisabled(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == Denied && e.Status == disabledStatus
}

// Switch says whether an account is to be disabled.
type Switch struct {
	Name     keys.Name `cbor:"1,keyasint"`
	Disabled bool      `cbor:"2,keyasint,omitempty"`
}

// Farewell says that a user of the calling agent was disabled at some time.
type Farewell struct {
	Name  keys.Name `cbor:"1,keyasint"`
	Since tism.Time `cbor:"2,keyasint"`
	// Grant is the user's, and shows that the caller serves a reader of its target.
	Grant target.Grant `cbor:"3,keyasint"`
}

// Leaver is a farewell as the target's owner is given it.
type Leaver struct {
	Address keys.Address `cbor:"1,keyasint"`
	Target  target.ID    `cbor:"2,keyasint"`
}

// Belongings are all that an account has.
type Belongings struct {
	Account `cbor:"1,keyasint"`
	Created tism.Time `cbor:"2,keyasint"`
	// Messages counts the posts in Targets, which are its own apart from its state log.
	Messages int `cbor:"3,keyasint"`
	Targets  int `cbor:"4,keyasint"`
	// Shared counts those that others use, and Common describes the first of them.
	Shared int            `cbor:"5,keyasint"`
	Common []CommonTarget `cbor:"6,keyasint,omitempty"`
	// Spared counts the targets that stay, which are in none of the other counts.
	Spared int `cbor:"7,keyasint"`
	// Shares are the shared addresses that it is behind, and Sole those that have nobody else.
	Shares  []Alias        `cbor:"8,keyasint,omitempty"`
	Sole    []Alias        `cbor:"9,keyasint,omitempty"`
	Aliases []keys.Address `cbor:"10,keyasint,omitempty"`
	Lists   []keys.Address `cbor:"11,keyasint,omitempty"`
	Hooks   int            `cbor:"12,keyasint"`
	Offers  int            `cbor:"13,keyasint"`
	Records int            `cbor:"14,keyasint"`
	// Queued counts its own posts in the queue, and Copies those of its lists.
	Queued int `cbor:"15,keyasint"`
	Copies int `cbor:"16,keyasint"`
}

// CommonTarget is one that others than its owner use.
type CommonTarget struct {
	ID target.ID `cbor:"1,keyasint"`
	// Name is known only of an open target.
	Name     string `cbor:"2,keyasint,omitempty"`
	Messages int    `cbor:"3,keyasint"`
	// Readers counts the other accounts here that follow it, and Agents the other
	// agents that have posted to it or listed it.
	Readers int `cbor:"4,keyasint"`
	Agents  int `cbor:"5,keyasint"`
}

// RemovalOrder names an account to remove.
type RemovalOrder struct {
	Name keys.Name `cbor:"1,keyasint"`
	// Created keeps a repeated order from the name's next user.
	Created tism.Time `cbor:"2,keyasint"`
	// DropQueued fails its posts in the queue, which otherwise go on.
	DropQueued bool `cbor:"3,keyasint,omitempty"`
}

// Remains say how far a removal has come. With neither field set, there is more to do at once.
type Remains struct {
	Done bool `cbor:"1,keyasint,omitempty"`
	// Queued counts the posts that it waits for.
	Queued int `cbor:"2,keyasint,omitempty"`
}

// DeviceRequest is a request that is made for a device.
type DeviceRequest struct {
	Device  keys.Public `cbor:"1,keyasint"`
	Op      string      `cbor:"2,keyasint"`
	Request []byte      `cbor:"3,keyasint"`
}

// Bequest names targets of a hosted account, and who is to have them.
type Bequest struct {
	From    keys.Name   `cbor:"1,keyasint"`
	To      keys.Name   `cbor:"2,keyasint"`
	Targets []target.ID `cbor:"3,keyasint"`
}
