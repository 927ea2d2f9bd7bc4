package tables

import (
	"encoding/binary"

	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// The tables, each with its key. Names and domains in keys end in a zero byte.
// Each target's content list is kept beside them, under the target's ID, and
// so are the tables of packages addressbook, bulletinbook, cachebook, cratebook, farewellbook, hookbook, listbook, notebook, openings and recordbook.
const (
	Identities kv.Table[Identity]    = "identity"    // one row
	History    kv.Table[[16]byte]    = "history"     // sequence number
	Events     kv.Table[Event]       = "events"      // topic, sequence number
	Deadlines  kv.Table[kv.Mark]     = "deadlines"   // time, chore, the chore's key
	Usage      kv.Table[int64]       = "usage"       // payer
	Accounts   kv.Table[Account]     = "accounts"    // name
	Cards      kv.Table[target.Card] = "cards"       // name
	Tickets    kv.Table[Ticket]      = "tickets"     // hash of the token
	Devices    kv.Table[Device]      = "devices"     // connection key
	deviceKeys kv.Table[keys.Public] = "device-keys" // name, connection key
	Vaults     kv.Table[wire.Vault]  = "vaults"      // name

	Targets   kv.Table[Target]         = "targets"   // target
	Entries   kv.Table[Entry]          = "entries"   // entry
	removed   kv.Table[kv.Mark]        = "removed"   // target, victim or retracted spot
	Marks     kv.Table[target.EntryID] = "marks"     // target, mark
	Spots     kv.Table[kv.Mark]        = "spots"     // target, TISM, post of it that has its box
	Bars      kv.Table[kv.Mark]        = "bars"      // target, TISM, removal that bars it
	Removers  kv.Table[target.EntryID] = "removers"  // target, victim whose body may be in custody
	Follows   kv.Table[Follow]         = "follows"   // name, target
	Followers kv.Table[keys.Name]      = "followers" // target, name

	Replicated kv.Table[kv.Mark] = "replicated" // target that is kept here and elsewhere
	Duties     kv.Table[kv.Mark] = "duties"     // target whose policy leaves something to do
	Lacking    kv.Table[kv.Mark] = "lacking"    // target, entry that waits for its large body
	Unvouched  kv.Table[kv.Mark] = "unvouched"  // target, cached post that no home is known to list
	Finals     kv.Table[kv.Mark] = "finals"     // target, post of its final list

	Correspondents kv.Table[Correspondent] = "correspondents" // kept target, domain that posts to it or lists it

	TISMs  kv.Table[tism.TISM] = "tisms"  // TISM
	Holds  kv.Table[Hold]      = "holds"  // TISM, payer
	Leases kv.Table[tism.Time] = "leases" // TISM, payer
	Whole  kv.Table[Shelved]   = "bodies" // TISM whose large body is whole

	Wounds kv.Table[Wound] = "wounds" // TISM, entry; one of them zero

	Postings kv.Table[Posting]        = "postings" // entry
	Queue    kv.Table[target.EntryID] = "queue"    // destination, time of the next try, entry
	Backlogs kv.Table[int]            = "backlogs" // name, domain for which it has posts queued

	Bound kv.Table[kv.Mark] = "bound" // target, entry that is queued for its homes
	Leads kv.Table[Lead]    = "leads" // target that is not here, name that posts to it

	Custodies kv.Table[kv.Mark]        = "custodies" // target, entry whose body its poster keeps here
	Wards     kv.Table[target.Charter] = "wards"     // target that has custodies

	Migrating kv.Table[kv.Key]   = "migrating" // one row, while a migration is part done
	Rewinds   kv.Table[Restoral] = "rewinds"   // time of the restore

	OperatorLogins kv.Table[keys.Hash] = "operator-login" // one row, unless that is off

	Spares kv.Table[target.Entry] = "spares" // TISM, entry that has been delivered

	Peers    kv.Table[wire.Peer]   = "peers"     // domain
	PeerKeys kv.Table[keys.Domain] = "peer-keys" // key

	Memberships kv.Table[Membership] = "memberships" // domain

	Itineraries kv.Table[Itinerary]     = "itineraries" // name of an account that has moved here, or away
	Departures  kv.Table[Departure]     = "departures"  // name of one that is to move away, or has
	Rehomings   kv.Table[wire.Rehoming] = "rehomings"   // name, target, until the departure
	Newcomers   kv.Table[Newcomer]      = "newcomers"   // name of one that is moving here
)

// OnlyRow is the key in a table of one row.
var OnlyRow = kv.Key{0}

// Identity ties a store to its agent.
type Identity struct {
	Format int         `cbor:"1,keyasint"`
	Domain keys.Domain `cbor:"2,keyasint"`
	Key    keys.Public `cbor:"3,keyasint"`
}

// SeqKey is a key of [History].
func SeqKey(seq uint64) kv.Key { return binary.BigEndian.AppendUint64(nil, seq) }

// SeqOf reads the sequence number at the end of a key.
func SeqOf(key kv.Key) uint64 { return binary.BigEndian.Uint64(key[len(key)-8:]) }

// Restoral records that the store was put back from a backup.
type Restoral struct {
	// Taken is the time of the backup.
	Taken tism.Time `cbor:"1,keyasint"`
}
