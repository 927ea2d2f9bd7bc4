package ua

import (
	"context"

	"example.org/ums/tism/filter"
	"example.org/ums/ua/internal/about"
)

// Topic is the user's offer to take questions: its ID, its Filter, when it was Created,
// and Until when it lasts if no device of theirs syncs.
type Topic = about.Offer

// OfferAbout has the questions that reach a filter come to the inbox, whether or not the
// user is online, until [Agent.WithdrawTopic]. Each is from an address that stands for its
// unknown asker; [Agent.Reply] sends them the text of an answer, and nothing else.
// The filter is public. Offering the same one again changes nothing.
func (a *Agent) OfferAbout(ctx context.Context, f filter.Filter) (Topic, error) {
	return about.Add(ctx, a.device, f)
}

// Topics returns what the user has offered to take questions about, oldest first.
func (a *Agent) Topics(ctx context.Context) ([]Topic, error) { return about.Offers(ctx, a.device) }

// WithdrawTopic ends such an offer. Questions that have come can still be answered.
func (a *Agent) WithdrawTopic(ctx context.Context, t Topic) error {
	return about.Remove(ctx, a.device, t.ID)
}
