package doctor

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strings"

	"blitiri.com.ar/go/spf"
	"github.com/emersion/go-msgauth/dmarc"

	"example.org/ums/gateways/relay/mtasts"
)

func (e *examination) mx(ctx context.Context, r Record) Finding {
	hosts, err := e.resolver().LookupMX(ctx, r.Name)
	slices.SortFunc(hosts, func(a, b *net.MX) int { return cmp.Or(cmp.Compare(a.Pref, b.Pref), cmp.Compare(a.Host, b.Host)) })
	own := slices.IndexFunc(hosts, func(mx *net.MX) bool { return mx.Host == string(e.Hostname) })
	other := slices.IndexFunc(hosts, func(mx *net.MX) bool { return mx.Host != string(e.Hostname) })
	switch {
	case err != nil:
		return r.check().unanswered(err)
	case len(hosts) == 0 && r.Domain == e.Hostname:
		return r.publish(Warning, "there is none, so senders fall back on the domain's address")
	case len(hosts) == 0:
		return r.publish(Failure, "there is none, so mail from the internet does not come here")
	case own < 0 && slices.ContainsFunc(e.Listeners, func(l Listener) bool { return l.Name == "mx" && l.Public == 0 }):
		return r.check().found(Skipped, "%q, which may be a filter in front, as mx is on loopback", hosts[0].Host).mend("see that it passes mail on to this server")
	case own < 0:
		return r.publish(Failure, "mail from the internet goes to %q, and not to %s", hosts[0].Host, e.Hostname)
	case other >= 0 && hosts[other].Pref <= hosts[own].Pref:
		return r.check().found(Warning, "senders try %s as soon as this server, or sooner", hosts[other].Host).mend("remove that record, or give it a higher number than %d", hosts[own].Pref)
	}
	return r.check().found(OK, "%s", e.Hostname)
}

// text returns the one TXT record that has the version of the wanted one. If there is
// none or more, it returns the finding, whose verdict for none is missing.
func (e *examination) text(ctx context.Context, r Record, missing Verdict, so string) (string, *Finding) {
	version := func(text string) string {
		return strings.ToLower(text[:strings.IndexAny(text+" ", " ;")])
	}
	texts, err := e.resolver().LookupTXT(ctx, r.Name)
	texts = slices.DeleteFunc(texts, func(text string) bool {
		return version(text) != version(r.Value) && r.Purpose != DKIM // DKIM's version may be left out.
	})
	switch {
	case err != nil:
		return "", new(r.check().unanswered(err))
	case len(texts) == 0:
		return "", new(r.publish(missing, "there is none, so %s", so))
	case len(texts) > 1:
		return "", new(r.check().found(Failure, "there are %d records, which is as bad as none", len(texts)).mend("keep a single one, like: %s", r.Line))
	}
	return texts[0], nil
}

// spf evaluates the record for each of the host's addresses, so that any wording will do.
func (e *examination) spf(ctx context.Context, r Record) Finding {
	text, problem := e.text(ctx, r, Failure, "receivers distrust your mail")
	if problem != nil {
		return *problem
	}
	c := r.check()
	if !e.sendsDirectly() {
		if text == r.Value {
			return c.found(Warning, "%q does not name the smarthost", text).mend("add the include: that the smarthost's operator gives, before ~all")
		}
		return c.found(OK, "%q; whether that covers the smarthost, only its operator can say", text)
	}
	addresses, err := e.addresses(ctx, string(e.Hostname))
	if err != nil {
		return c.unanswered(err)
	} else if len(addresses) == 0 {
		return c.found(Skipped, "%s has no address to try it with", e.Hostname).mend("give it one")
	}
	for _, address := range addresses {
		result, err := spf.CheckHostWithSender(net.ParseIP(address), string(e.Hostname), "postmaster@"+r.Name, spf.WithContext(ctx), spf.WithResolver(e.resolver()))
		switch result {
		case spf.Pass:
		case spf.TempError:
			return c.unanswered(err)
		case spf.PermError:
			return r.publish(Failure, "%q is not valid: %v", text, err)
		default:
			return c.found(Failure, "%q gives %s for %s", text, result, address).mend("add a:%s to it, after v=spf1", e.Hostname)
		}
	}
	return c.found(OK, "%q lets this server send", text)
}

// tag returns a value from a list like "v=DKIM1; p=...", without white space (RFC 6376, section 3.2).
func tag(list, name string) string {
	for field := range strings.SplitSeq(strings.Join(strings.Fields(list), ""), ";") {
		if value, ok := strings.CutPrefix(field, name+"="); ok {
			return value
		}
	}
	return ""
}

func (e *examination) dkim(ctx context.Context, r Record) Finding {
	text, problem := e.text(ctx, r, Failure, "no signature on your mail can be verified")
	switch published, key := tag(text, "p"), tag(r.Value, "p"); {
	case problem != nil:
		return *problem
	case published != key && published != "" && strings.HasPrefix(key, published):
		return r.publish(Failure, "the key is cut short, as by a form that takes only 255 characters")
	case published != key:
		return r.publish(Failure, "it does not have the key that signs your mail")
	}
	return r.check().found(OK, "it has the key that signs")
}

func (e *examination) dmarc(ctx context.Context, r Record) Finding {
	text, problem := e.text(ctx, r, Warning, "some providers refuse your mail, and others can forge it")
	if problem != nil {
		return *problem
	}
	record, err := dmarc.Parse(text)
	switch {
	case err != nil:
		return r.publish(Failure, "%q is not valid: %v", text, err)
	case record.Policy == dmarc.PolicyNone && tag(r.Value, "p") != string(dmarc.PolicyNone):
		return r.publish(Warning, "p=none lets forged mail through")
	}
	return r.check().found(OK, "%q", text)
}

func (e *examination) mtaSTS(ctx context.Context, r Record) Finding {
	text, problem := e.text(ctx, r, Warning, "senders do not insist on verified TLS")
	c := r.check()
	switch {
	case problem != nil:
		return *problem
	case tag(text, "id") != tag(r.Value, "id"):
		return r.publish(Warning, "it has the id of another policy, which senders may go on using")
	case !e.running():
		return c.found(Skipped, "it is published; the policy is not fetched while the server is stopped").mend("start the server")
	}
	const mend = "have https://%s" + mtasts.Path + " lead to this server's web port, with a valid certificate"
	served, err := mtasts.Served(ctx, mtasts.Config{Dial: e.own.DialTrusted, Roots: e.Network.Roots, HTTPSPort: e.Network.HTTPSPort}, r.Domain)
	switch {
	case err != nil:
		return c.found(Failure, "it is published, and the policy cannot be fetched: %v", err).mend(mend, mtasts.Host(r.Domain))
	case served.Mode == mtasts.Enforce && !served.Lists(string(e.Hostname)):
		return c.found(Failure, "the policy that is served forbids delivery to %s", e.Hostname).mend(mend, mtasts.Host(r.Domain))
	case served.String() != e.Policy.String():
		return c.found(Warning, "the policy that is served is not that of the settings").mend("restart the server, or "+mend, mtasts.Host(r.Domain))
	}
	return c.found(OK, "the policy is served, in the mode %s", served.Mode)
}
