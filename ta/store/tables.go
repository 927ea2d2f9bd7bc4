package store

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
	identities kv.Table[identity]    = "identity"    // one row
	history    kv.Table[[16]byte]    = "history"     // sequence number
	events     kv.Table[event]       = "events"      // topic, sequence number
	deadlines  kv.Table[kv.Mark]     = "deadlines"   // time, chore, the chore's key
	usage      kv.Table[int64]       = "usage"       // payer
	accounts   kv.Table[account]     = "accounts"    // name
	cards      kv.Table[target.Card] = "cards"       // name
	tickets    kv.Table[ticket]      = "tickets"     // hash of the token
	devices    kv.Table[Device]      = "devices"     // connection key
	deviceKeys kv.Table[keys.Public] = "device-keys" // name, connection key
	vaults     kv.Table[wire.Vault]  = "vaults"      // name

	targets   kv.Table[Target]         = "targets"   // target
	entries   kv.Table[entry]          = "entries"   // entry
	removed   kv.Table[kv.Mark]        = "removed"   // target, victim or retracted spot
	marks     kv.Table[target.EntryID] = "marks"     // target, mark
	spots     kv.Table[kv.Mark]        = "spots"     // target, TISM, post of it that has its box
	bars      kv.Table[kv.Mark]        = "bars"      // target, TISM, removal that bars it
	removers  kv.Table[target.EntryID] = "removers"  // target, victim whose body may be in custody
	follows   kv.Table[follow]         = "follows"   // name, target
	followers kv.Table[keys.Name]      = "followers" // target, name

	replicated kv.Table[kv.Mark] = "replicated" // target that is kept here and elsewhere
	duties     kv.Table[kv.Mark] = "duties"     // target whose policy leaves something to do
	lacking    kv.Table[kv.Mark] = "lacking"    // target, entry that waits for its large body
	unvouched  kv.Table[kv.Mark] = "unvouched"  // target, cached post that no home is known to list
	finals     kv.Table[kv.Mark] = "finals"     // target, post of its final list

	correspondents kv.Table[correspondent] = "correspondents" // kept target, domain that posts to it or lists it

	tisms  kv.Table[tism.TISM] = "tisms"  // TISM
	holds  kv.Table[hold]      = "holds"  // TISM, payer
	leases kv.Table[tism.Time] = "leases" // TISM, payer
	whole  kv.Table[shelved]   = "bodies" // TISM whose large body is whole

	wounds kv.Table[Wound] = "wounds" // TISM, entry; one of them zero

	postings kv.Table[posting]        = "postings" // entry
	queue    kv.Table[target.EntryID] = "queue"    // destination, time of the next try, entry
	backlogs kv.Table[int]            = "backlogs" // name, domain for which it has posts queued

	bound kv.Table[kv.Mark] = "bound" // target, entry that is queued for its homes
	leads kv.Table[lead]    = "leads" // target that is not here, name that posts to it

	custodies kv.Table[kv.Mark]        = "custodies" // target, entry whose body its poster keeps here
	wards     kv.Table[target.Charter] = "wards"     // target that has custodies

	migrating kv.Table[kv.Key]   = "migrating" // one row, while a migration is part done
	rewinds   kv.Table[restoral] = "rewinds"   // time of the restore

	operatorLogins kv.Table[keys.Hash] = "operator-login" // one row, unless that is off

	spares kv.Table[target.Entry] = "spares" // TISM, entry that has been delivered

	peers    kv.Table[wire.Peer]   = "peers"     // domain
	peerKeys kv.Table[keys.Domain] = "peer-keys" // key
)

// only is the key in a table of one row.
var only = kv.Key{0}

// identity ties a store to its agent.
type identity struct {
	Format int         `cbor:"1,keyasint"`
	Domain keys.Domain `cbor:"2,keyasint"`
	Key    keys.Public `cbor:"3,keyasint"`
}

func seqKey(seq uint64) kv.Key { return binary.BigEndian.AppendUint64(nil, seq) }

// seqOf reads the sequence number at the end of a key.
func seqOf(key kv.Key) uint64 { return binary.BigEndian.Uint64(key[len(key)-8:]) }
