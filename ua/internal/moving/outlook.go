package moving

import (
	"context"
	"maps"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/replication"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/hooks"
	"example.org/ums/ua/internal/records"
	"example.org/ums/ua/internal/replica"
)

// Outlook is what a move takes along, and what it changes. Targets are given by name.
type Outlook struct {
	From, To keys.Address
	// Alone is set if the old agent takes no part, so that only what this device has goes along.
	Alone bool
	// Size is what the account stores, in bytes.
	Size int64
	// Public targets get their names, and their pages and feeds, at the new agent.
	Public []string
	// Org targets keep their members, and can no longer be joined by name.
	Org []string
	// Hooked targets have webhooks, whose URLs need the new agent's web address.
	Hooked []string
	// Uncopied are others' targets in which the user has large posts whose bodies stay at the old agent.
	Uncopied []string
	// Addresses are the user's further ones at the old agent, from which they can no longer send.
	Addresses []keys.Address
	// Asks is set if the user takes questions. Those that were asked can no longer be answered.
	Asks bool
	// Lapsing are the keys of the kept values in the directory that the new agent cannot renew.
	Lapsing []string
	// Unreached are domains that the user deals with, and the new agent cannot reach.
	Unreached []keys.Domain
}

// survey fills in the outlook, and returns what the new agent must agree to.
func (m *Move) survey(ctx context.Context) (trial wire.Trial, _ error) {
	home := m.device.Home
	account, err := wire.Devices.Call(ctx, home, wire.Nothing{})
	if err != nil {
		return trial, err
	} else if account.Hosted {
		return trial, wire.Unsupported.Errorf("a hosted account cannot move; export its mail, and import that into a new account")
	}
	terms, err := wire.Postage.Call(ctx, home, wire.Nothing{})
	if err != nil {
		return trial, err
	}
	offers, err := wire.Offers.Call(ctx, home, wire.Nothing{})
	if err != nil {
		return trial, err
	}
	if m.Lapsing, err = records.Immovable(ctx, m.device); err != nil {
		return trial, err
	}
	m.Size, m.Asks = account.Used, len(offers) > 0
	m.Addresses = slices.DeleteFunc(terms.Addresses, func(a keys.Address) bool { return a == m.From || a.Name() == wire.Postmaster })
	return device.View(m.device, m.surveyTargets)
}

func (m *Move) surveyTargets(s device.Tx) (wire.Trial, error) {
	trial, domains := wire.Trial{Size: m.Size}, map[keys.Domain]bool{}
	for _, t := range s.Named() {
		charter, _ := s.Charter(t.ID)
		policy, name := charter.Policy, t.Title.Name
		place := s.Place(t.ID, t.Home)
		for _, home := range append(place.Mirrors, place.Home) {
			domains[home] = true
		}
		switch {
		case !t.Owns():
			if m.leavesBodies(s, t, policy.Terms) {
				m.Uncopied = append(m.Uncopied, name)
			}
		case s.PresentTitle(t).Rotating && !s.Destroyed(t.ID) && !m.Alone:
			return trial, wire.Unavailable.Errorf("%q is getting new keys; move once that is over", name)
		case policy.Phase != target.Open:
		case policy.MailingList.Address != "" && !m.Alone:
			return trial, wire.Unsupported.Errorf("%q is the mailing list %s, which cannot move; end that first, with `ums list close`", name, policy.MailingList.Address)
		case policy.Audience == target.Colleagues:
			m.Org = append(m.Org, name)
		case policy.Audience == target.Anyone:
			m.Public, trial.Names = append(m.Public, name), append(trial.Names, replica.Fold(name))
		}
	}
	for _, hook := range hooks.All(s) {
		if !hook.Void && !slices.Contains(m.Hooked, hook.Target) {
			m.Hooked = append(m.Hooked, hook.Target)
		}
	}
	for _, contact := range s.Contacts() {
		if s.SealedOnly(contact) {
			domains[contact.Domain()] = true
		}
	}
	if m.Alone {
		delete(domains, m.From.Domain())
	}
	trial.Domains = slices.Sorted(maps.Keys(domains))
	trial.Names, trial.Domains = trial.Names[:min(len(trial.Names), wire.MaxItems)], trial.Domains[:min(len(domains), wire.MaxItems)]
	return trial, nil
}

// leavesBodies reports whether a target has a large post that was made at the old agent, and
// whose body no home has taken.
func (m *Move) leavesBodies(s device.Tx, t replica.Held, terms target.Terms) bool {
	return t.Posts() && !replication.HomesTakeBody(terms, tism.Strategy{}) && slices.ContainsFunc(s.Posts(t.ID), func(h target.Header) bool {
		if h.Pointer.Size <= tism.MaxSmall || h.Pointer.Home != m.From.Domain() {
			return false
		}
		message, err := s.Message(h.Pointer.TISM)
		return err == nil && s.Self.Is(message.Sender().Address)
	})
}
