package marks

import (
	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/keys"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// signer judges the key that was used in someone's name.
func signer(who keys.Address, trust ua.Trust) mark {
	switch trust {
	case ua.Verified:
		return mark{Icon: "shield", Word: "Verified", Tone: good, Who: who, Why: "has used the key that you know for them, or one that their server vouches for."}
	case ua.KeyChanged:
		return mark{
			Icon: "key", Word: "Key changed", Tone: warn, Loud: true, Who: who, Remedy: link.Contact(who),
			Why: "has another key than the one that you know. They may have started afresh, or this may be someone else.",
		}
	case ua.Superseded:
		return mark{Icon: "key", Word: "Old key", Tone: warn, Loud: true, Who: who, Why: "has replaced the key that was used here. Someone who has a lost device of theirs could still use it."}
	case ua.Forged:
		return mark{Icon: "alert", Word: "Forged", Tone: bad, Loud: true, Why: "The signature is false, or is not that of the address shown. Believe nothing that this says."}
	case ua.Unsigned:
		return mark{Icon: "ask", Word: "Not verified", Why: "The sender is only what the message claims. Anyone could have written it."}
	}
	return mark{Icon: "ask", Word: "Unknown key", Tone: warn, Loud: true, Who: who, Why: "is at a server that yours does not know, so nobody vouches for this key."}
}

func author(p desk.Post) mark {
	if p.Origin == tism.Alert && p.Trust == ua.Verified {
		return mark{Icon: "bell", Word: "Your watch", Why: "One of your own devices wrote this alert. What it quotes is someone else's."}
	}
	m := signer(p.From, p.Trust)
	// Among signed posts, a name that nobody vouches for must not pass for a member's.
	m.Loud = m.Loud || p.Trust == ua.Unsigned && p.Shared
	return m
}

// passer is about whoever put the message here, if that was not its author.
func passer(p desk.Post) mark {
	if p.Via == "" {
		return mark{}
	}
	m := signer(p.Via, p.ViaTrust)
	switch p.ViaTrust {
	case ua.Verified:
		return mark{Icon: "forward", Word: "Passed on", Who: p.Via, Why: "passed it on, and is verified."}
	case ua.Forged:
		m.Who, m.Why = p.Via, "is said to have passed it on, but that signature is false."
	default:
		m.Why = "passed it on, and " + m.Why
	}
	m.Icon, m.Word = "forward", "Passed on · "+m.Word
	return m
}
