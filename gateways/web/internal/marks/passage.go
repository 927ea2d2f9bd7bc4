package marks

import (
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/desk"
)

// hostedToo ends each promise, since nobody can tell whether another's account is hosted.
const hostedToo = " A server that hosts someone's account has their keys."

// passage says who could read a message on its way. Of all that is so, it says the worst.
func passage(p desk.Post, in *ua.Target) mark {
	unsealed := func(word, why string) mark { return mark{Icon: "unlock", Word: word, Why: why} }
	sealed := func(why string) mark { return mark{Icon: "lock", Word: "Sealed", Tone: good, Why: why + hostedToo} }
	var audience target.Audience
	if in != nil && in.Terms != nil {
		audience = in.Terms.Audience
	}
	// How mail came to someone who passed it on is only their word.
	came := "It came"
	if p.Via != "" {
		came = "Whoever passed it on says that it came"
	}
	switch {
	case p.Trust == ua.Forged, p.Origin == tism.Alert && p.Trust == ua.Verified:
		return mark{}
	case p.Origin == tism.Internet:
		return unsealed("Ordinary mail", came+" as ordinary mail, which each server on the way could read.")
	case p.Origin == tism.Hook:
		return unsealed("Webhook", came+" to a webhook, whose server could read it. Anyone who has the webhook's address can post there.")
	case p.Carriage == target.Unsealed:
		return unsealed("Ordinary mail", "You sent it as ordinary mail, which each server on the way can read.")
	case p.Carriage.Has(target.Unsealed):
		return unsealed("Partly ordinary mail", "You sent it to some of its recipients as ordinary mail, which each server on the way can read.")
	case audience == target.Anyone, p.Carriage.Has(target.ToAnyone):
		return mark{Icon: "globe", Word: "Public", Why: "It is in a public place. Its owner's server can read it, and lets anyone in."}
	case in != nil && in.MailingList != "", p.Carriage.Has(target.ToSubscribers):
		return unsealed("Mailing list", "It is in a mailing list. The list's server can read it, and sends it to subscribers as ordinary mail.")
	case audience == target.Colleagues, p.Carriage.Has(target.ToColleagues):
		return unsealed("Open", "It is in a place that is open to its owner's organisation, whose server can read it.")
	case p.Carriage.Has(target.Undecided):
		return mark{Icon: "clock", Word: "Route unknown", Why: "A recipient could not be looked up when you sent it, and this device does not know whether it has gone to them sealed."}
	case p.Origin == tism.Note && p.Via == "":
		return sealed("It came sealed, from someone who gave no name.")
	case p.Origin == tism.Filed:
		return mark{Icon: "archive", Word: "Saved or imported", Why: "It was imported, or saved as a draft or by a mail program. Whether it travelled sealed is not known."}
	case p.Trust == ua.Unsigned:
		return mark{Icon: "ask", Word: "Route unknown", Why: "Whether it travelled sealed from its author is not known."}
	case p.Shared || in != nil:
		return sealed("It was sealed to the members of the place where it was posted. A server is one of them only while that is open to all, or is a mailing list.")
	case p.Carriage == target.Sealed:
		return sealed("You sent it sealed, so that only its recipients can open it.")
	}
	return sealed("It reached you sealed, and no server on that way could read it.")
}
