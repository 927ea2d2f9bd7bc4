package targets

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua"
)

type managePage struct {
	subject
	// Sources are what a digest follows, and Candidates what else it could.
	Sources, Candidates []subject
}

var manageView = page.NewView[managePage](templates, "manage.html", "parts.html")

func showManage(v *user.Visit, s subject) error {
	p := managePage{subject: s}
	if s.Kind == target.Digest {
		if err := p.listSources(v); err != nil {
			return err
		}
	}
	return manageView.Show(v.Visit, s.head("Manage"), p)
}

func (p *managePage) listSources(v *user.Visit) error {
	sources, err := v.Desk.Sources(p.Ref)
	if err != nil {
		return err
	}
	all, err := v.Desk.Targets()
	for _, t := range sources {
		p.Sources = append(p.Sources, subject{Target: t, Ref: t.Name})
	}
	for _, t := range all {
		s := subject{Target: t, Ref: t.Name}
		if t.ID != p.ID && t.Rights.Read && !t.Unstored && !s.Gone() && !slices.ContainsFunc(sources, func(source ua.Target) bool { return source.ID == t.ID }) {
			p.Candidates = append(p.Candidates, s)
		}
	}
	return err
}

func follow(v *user.Visit, s subject) error {
	err := v.Desk.Follow(s.Ref, v.Field("source"), v.Field("agreed") != "")
	if errors.Is(err, ua.ErrNewReaders) {
		return fmt.Errorf("%q is not public, and whoever reads this digest, now or later, would see every post of it; tick the box if you mean that", v.Field("source"))
	} else if err != nil {
		return err
	}
	return shared(v, s.at(managePath), "Its posts will appear in the digest.")
}

func unfollow(v *user.Visit, s subject) error {
	if err := v.Desk.Unfollow(s.Ref, v.Field("source")); err != nil {
		return err
	}
	return shared(v, s.at(managePath), "The digest takes no more of its posts, and keeps those that it has.")
}

func setTopic(v *user.Visit, s subject) error {
	if err := v.Desk.SetTopic(v.Context(), s.Ref, oneLine(v.Field("topic"))); err != nil {
		return err
	}
	return shared(v, s.Page(), "Saved the topic.")
}

func newKeys(v *user.Visit, s subject) error {
	done, err := v.Desk.Rotate(v.Context(), s.Ref)
	if err != nil {
		return err
	}
	return v.Done(s.Page(), rotated(done))
}

func remove(v *user.Visit, s subject) error {
	address, err := keys.ParseAddress(v.Field("member"))
	if err != nil {
		return err
	}
	done, err := v.Desk.Kick(v.Context(), s.Ref, address)
	if err != nil {
		return err
	}
	done.Passed = slices.DeleteFunc(done.Passed, func(m ua.Member) bool { return m.Address == address })
	return v.Done(s.Page(), fmt.Sprintf("Removed %s. %s", address, rotated(done)))
}

// rotated says who has not got the new keys.
func rotated(done ua.Rotation) string {
	note := "The members have been sent new keys."
	var passed []keys.Address
	for _, m := range done.Passed {
		passed = append(passed, m.Address)
	}
	if len(passed) > 0 {
		note += " Left out, as not verified: " + some(passed) + ". Invite them again if the keys were theirs."
	}
	if len(done.Unreached) > 0 {
		note += " Not reached yet, and tried again later: " + some(done.Unreached) + "."
	}
	return note
}

// some spells the first few of any number of addresses.
func some[T ~string](all []T) string {
	const few = 3
	var names []string
	for _, address := range all[:min(len(all), few)] {
		names = append(names, string(address))
	}
	if len(all) > few {
		return strings.Join(names, ", ") + " and " + page.Count(len(all)-few, "other")
	}
	return strings.Join(names, ", ")
}

func handOver(v *user.Visit, s subject) error {
	heir, err := keys.ParseAddress(v.Field("member"))
	if err != nil {
		return err
	}
	if err := v.Desk.Transfer(v.Context(), s.Ref, heir); err != nil {
		return err
	}
	return v.Done(s.Page(), fmt.Sprintf("Offered it to %s.", heir))
}

func closeUp(v *user.Visit, s subject) error {
	if err := v.Desk.CloseTarget(s.Ref); err != nil {
		return err
	}
	return shared(v, s.Page(), "Closed the "+s.Sort().Noun+".")
}

func destroy(v *user.Visit, s subject) error {
	// Typing the name guards a browser that has no script to ask a question.
	if !strings.EqualFold(oneLine(v.Field("sure")), oneLine(s.Name)) {
		return fmt.Errorf("to destroy it, type its name, %q", s.Name)
	}
	kept, err := v.Desk.DestroyTarget(v.Context(), s.Ref)
	if err != nil {
		return err
	}
	return shared(v, link.Home, "Destroyed the "+s.Sort().Noun+" and its messages."+keeping(kept))
}
