package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

// maxOpen is how many of the organisation's own are listed.
const maxOpen = 100

// door is a target that the user may enter.
type door struct {
	wire.Sighting
	Icon string
	// Address is what joins it. Talk leads there instead, if the user is in it.
	Address, Talk string
}

type findPage struct {
	tab
	Words string
	// Searched says that Public is the answer to the words, and Partial that it may lack some.
	Searched, Partial    bool
	Public, Open         []door
	MorePublic, MoreOpen int
}

var findView = newView[findPage]("find.html")

func showFind(v *user.Visit) error {
	shown := findPage{tab: newTab(v, link.Find), Words: v.Field("q")}
	held, err := v.Desk.Targets()
	if err != nil {
		return err
	}
	if shown.Words != "" {
		var sightings wire.Sightings
		sightings, shown.Searched = consult(v, &shown.tab, func(ctx context.Context) (wire.Sightings, error) { return v.Desk.FindTargets(ctx, shown.Words) })
		shown.MorePublic, shown.Partial = sightings.More, sightings.Trouble != nil
		for _, s := range sightings.Found {
			shown.Public = append(shown.Public, door{s, user.KindIcon(s.Kind), s.Name + "@" + string(s.Domain), talkIn(held, s.Name, s.Domain)})
		}
	}
	home := v.Desk.Address().Domain()
	names, _ := consult(v, &shown.tab, v.Desk.OpenNames)
	words := strings.Fields(strings.ToLower(shown.Words))
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(name, word) }) ||
			slices.ContainsFunc(shown.Public, func(d door) bool { return d.Domain == home && strings.EqualFold(d.Name, name) })
	})
	shown.MoreOpen = max(len(names)-maxOpen, 0)
	for _, name := range names[:len(names)-shown.MoreOpen] {
		shown.Open = append(shown.Open, door{Address: name, Talk: talkIn(held, name, home)})
	}
	return findView.Show(v.Visit, shown.head(), shown)
}

// besideOwn is the name for a target whose own the user has given to something else.
func besideOwn(name string, home keys.Domain) string { return fmt.Sprintf("%s (%s)", name, home) }

// talkIn returns the page of a target, if the user has it under its own name or that of [besideOwn].
func talkIn(held []ua.Target, name string, home keys.Domain) string {
	for _, t := range held {
		if t.Home == home && !t.Removed && (strings.EqualFold(t.Name, name) || strings.EqualFold(t.Name, besideOwn(name, home))) {
			return pageOf(t)
		}
	}
	return ""
}

func pageOf(t ua.Target) string {
	if !t.Rights.Read {
		return link.About(t.Name)
	}
	return link.Talk(t.Name)
}

func join(v *user.Visit) error {
	address := v.Text("address")
	invite, err := v.Desk.OpenInvite(v.Context(), address)
	if err != nil {
		return err
	}
	t, err := v.Desk.Accept(v.Context(), invite, "")
	if errors.Is(err, wire.Exists) {
		name, _, _ := strings.Cut(address, "@")
		t, err = v.Desk.Accept(v.Context(), invite, besideOwn(name, invite.Home))
	}
	if err != nil {
		return err
	}
	return v.Done(pageOf(t), "You have joined.")
}
