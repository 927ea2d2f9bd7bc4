package ua

import (
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/state"
)

// The tables of the state log, which all of a user's devices share, each with
// its row. docs/formats.md describes them for other programs.
const (
	pins      state.Table[keys.Public]  = "pin"      // address
	compared  state.Table[keys.Public]  = "compared" // address
	contacts  state.Table[contact]      = "contact"  // address
	inboxes   state.Table[offer]        = "inbox"    // address
	replyTo   state.Table[offer]        = "reply-to" // address
	inUse     state.Table[bool]         = "in-use"   // a contact's mailbox
	places    state.Table[place]        = "target"   // target
	secrets   state.Table[keys.Secret]  = "secret"   // target; column: which
	titles    state.Table[target.Title] = "title"    // target
	filings   state.Table[filing]       = "filed"    // message
	flags     state.Table[bool]         = "flag"     // message; column: flag
	hidden    state.Table[target.ID]    = "hidden"   // entry
	folders   state.Table[Folder]       = "folder"   // folded name
	noticed   state.Table[bool]         = "noticed"  // message, slot
	revoked   state.Table[keys.Public]  = "revoked"  // connection key
	snapshots state.Table[int64]        = "snapshot" // one row: the latest one's weight
)

// The tables of this device's cache, each with its key. Values are sealed, and
// keys hold only IDs, which the target agent knows too, and blinded names.
const (
	progresses kv.Table[progress]       = "progress" // one row
	charters   kv.Table[target.Charter] = "charters" // target
	grants     kv.Table[tism.Time]      = "grants"   // target; when the grant expires
	behind     kv.Table[kv.Mark]        = "behind"   // target to be reconciled
	issuers    kv.Table[issuer]         = "issuers"  // blinded domain

	unopened kv.Table[target.Item]  = "unopened" // target, rank, entry
	reports  kv.Table[wire.Outcome] = "reports"  // entry
	entries  kv.Table[entry]        = "entries"  // target, entry
	removed  kv.Table[kv.Mark]      = "removed"  // target, victim
	tisms    kv.Table[tism.TISM]    = "tisms"    // message
	listings kv.Table[listing]      = "listings" // message, target, entry
	records  kv.Table[int64]        = "records"  // live entry of the state log; its weight

	messages kv.Table[message] = "messages" // message
	prefixes kv.Table[tism.ID] = "prefixes" // message, as text
	shelves  kv.Table[kv.Mark] = "shelves"  // blinded folder, message
	arrivals kv.Table[tism.ID] = "arrivals" // number

	chores     kv.Table[chore]    = "chores"     // number
	deliveries kv.Table[delivery] = "deliveries" // message, slot
	unsent     kv.Table[kv.Mark]  = "unsent"     // likewise: not yet with the agent
	unsettled  kv.Table[kv.Mark]  = "unsettled"  // likewise: holds its TISM
)

// only is the key in a table of one row.
var only = kv.Key{0}
