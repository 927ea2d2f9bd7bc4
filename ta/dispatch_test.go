package ta_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/target"
)

var openTo = map[string]string{
	"standing": "guest", "hello": "guest", "join": "guest", "recover": "guest", "clock": "guest",

	"rekey": "guest", "prepare": "reader", "renew": "reader", "salt": "reader",
	"ticket": "reader", "devices": "reader", "revoke": "reader", "issuers": "reader operator",
	"enact": "reader", "follow": "reader", "restore": "reader",
	"submit": "reader sender", "arrived": "reader sender", "cancel": "reader sender", "sync": "reader sender",

	"unfollow": "reader", "survey": "reader", "meet": "peer", "push": "peer", "appoint": "peer",

	"proclaim": "reader peer", "final-list": "peer", "removals": "peer", "peer-allow": "operator", "peer-shed": "operator",

	"climb": "peer", "graft": "peer", "carry": "peer",
	"roll": "peer", "tunnel": "peer", "member-ls": "operator",
	"circulate": "peer", "bulletins": "reader", "unannounced": "operator", "announce": "operator",

	"deliver": "peer",
	"get":     "reader peer operator", "compare": "reader peer", "fetch": "reader peer operator",
	"upload": "reader sender peer operator", "put": "reader sender peer operator", "card": "reader sender peer operator",
	"describe": "reader sender peer", "expand": "reader sender peer",

	"site": "reader peer", "exhibit": "operator", "browse": "operator",
	"about-set": "reader", "about-ls": "reader", "note-send": "reader", "note-ls": "reader", "note-attend": "reader",
	"note-leave": "reader", "note-file": "reader", "note-get": "reader",

	"dir-put": "reader", "dir-get": "reader", "dir-kept": "reader", "dir-release": "reader",
	"find": "reader", "find-settle": "reader", "in-tree": "reader", "mirror-pick": "reader", "mirror-room": "peer",
	"ring-put": "peer member", "ring-read": "peer member", "ring-mend": "peer member", "ring-survey": "peer member",
	"ring-compare": "peer member", "ring-fetch": "peer member", "ring-recall": "peer member",

	"moves": "reader sender peer operator", "move-arrive": "guest", "rejoin": "guest",
	"move-plan": "reader", "move-rehome": "reader", "move-depart": "reader",
	"move-account": "peer", "move-targets": "peer", "move-holdings": "peer", "move-records": "peer", "move-outcomes": "peer", "move-done": "peer",

	"alias-find": "reader sender peer", "alias-set": "reader", "alias-ls": "reader operator", "alias-rm": "operator",

	"mend": "operator", "spare": "peer", "supply": "reader",

	"hook-ls": "reader", "hook-set": "reader", "hook-get": "operator", "hook-post": "operator",

	"canvass": "reader", "publish": "reader", "seek": "reader peer", "open-names": "reader",
	"dump": "operator", "rewound": "peer",

	"gather": "reader", "attend": "reader peer", "present": "reader peer", "cast": "reader sender peer", "listen": "reader",

	"route-register": "reader", "route-poll": "reader", "route-leave": "reader", "route-event": "reader sender",
	"route-query": "reader", "relay": "reader peer", "relay-respond": "reader",

	"postage": "reader sender", "licence": "reader sender", "admit": "reader operator", "marked": "reader operator",

	"login-get": "operator", "login-set": "operator",
	"user-add": "operator", "user-ls": "operator", "user-quota": "operator", "peer-add": "operator", "peer-ls": "operator", "peer-block": "operator",
	"peer-rm": "operator", "queue": "operator", "queue-retry": "operator", "status": "operator", "check": "operator",

	"list-open": "reader", "list-keys": "reader", "list-ls": "reader operator", "list-rm": "operator", "list-find": "reader sender peer",
	"list-subscribers": "reader", "list-subscribe": "reader operator", "list-held": "reader", "list-moderate": "reader", "list-consult": "operator",
	"list-hold": "operator", "list-work": "operator", "list-done": "operator", "list-card": "operator", "list-reseal": "operator",

	"domain-add": "operator", "domain-ls": "operator", "domain-rm": "operator", "resolve": "operator", "pass-on": "operator", "gateway": "operator",
	"address-add": "operator", "address-ls": "operator", "address-rm": "operator",
	"organisation": "operator", "hosted-add": "operator", "hosted-get": "operator", "certify": "operator",
	"password-set": "operator", "password-rm": "operator", "hosted-sent": "operator",

	"user-disable": "operator", "user-appraise": "operator", "user-rm": "operator", "user-bequeath": "operator", "act-as": "operator",
	"left": "peer", "trace": "operator",
}

func kindOfReply(t *testing.T, caller wire.Caller, op string, request []byte) wire.Kind {
	t.Helper()
	var reply wire.Reply[wire.Nothing]
	sample.Equal(t, "decoding", codec.DecodeLoose(check.Sure(caller.Request(t.Context(), op, request)), &reply), nil)
	if reply.Error == nil {
		return ""
	}
	return reply.Error.Kind
}

func TestEachRoleAgainstEachOperation(t *testing.T) {
	alice := alone(t)
	s := alice.server
	sample.Equal(t, "the table is complete", slices.Equal(slices.Sorted(maps.Keys(openTo)), s.Agent().Operations()), true)
	console := check.Sure(ta.OpenConsole(t.Context(), s.Config))
	defer func() { sample.Equal(t, "closing", console.Close(), nil) }()
	for role, caller := range map[string]wire.Caller{
		"guest": newGuest(t, s), "reader": alice, "sender": alice.addDevice(true), "peer": newImpostor(t, s, "b.example"), "operator": console,
		"reader in the process": alice.dial(), "sender in the process": alice.addDevice(true).dial(),
	} {
		for op, roles := range openTo {
			// Only a caller who may ask learns that the request is malformed.
			want := wire.Denied
			if strings.Contains(roles, strings.Fields(role)[0]) {
				want = wire.Invalid
			}
			sample.Equal(t, role+" asks for "+op, kindOfReply(t, caller, op, []byte{0xff}), want)
		}
		sample.Equal(t, role+" asks for the unknown", kindOfReply(t, caller, "unknown", nil), wire.UnknownOp)
	}
}

func TestAKeyIsAdmittedOnlyToItsOwnLane(t *testing.T) {
	alice := alone(t)
	for _, c := range []*client{newGuest(t, alice.server), alice.client, newImpostor(t, alice.server, "b.example").client} {
		for _, lane := range []link.Lane{link.Device, link.Peer, link.Operator} {
			sample.Equal(t, fmt.Sprintf("a %s is refused as %s", c.config.Lane, lane), c.in(lane).loginRefused(), lane != c.config.Lane)
		}
	}
}

func TestRequestsOverALimitAreRefused(t *testing.T) {
	alice := alone(t)
	post := alice.Own.Tracked(alice.Note(alice.Own, alice.now()))
	refused(alice.client, wire.TooLarge, wire.Fetch, wire.FetchRequest{Entries: make([]target.EntryID, wire.MaxItems+1)})
	refused(alice.client, wire.TooLarge, wire.Issuers, make([]keys.Domain, wire.MaxItems+1))
	refused(alice.client, wire.TooLarge, wire.Submit, slices.Repeat([]wire.Post{post}, wire.MaxItems+1))
	refused(alice.client, wire.TooLarge, wire.Ticket, wire.TicketRequest{Parcel: make([]byte, wire.MaxWeight+1)})
	post.Memo = make([]byte, wire.MaxMemo+1)
	refused(alice.client, wire.Invalid, wire.Submit, []wire.Post{post})
}

func TestTheProtocolPageHasEveryOperation(t *testing.T) {
	page := string(check.Sure(os.ReadFile("../docs/protocol.md")))
	for op, roles := range openTo {
		if row := fmt.Sprintf("| `%s` | %s |", op, strings.ReplaceAll(roles, " ", ", ")); !strings.Contains(page, row) {
			t.Errorf("no row starts with %s", row)
		}
	}
}
