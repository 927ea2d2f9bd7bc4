package targets

import (
	"context"
	"fmt"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/gateways/atom"
	"example.org/ums/target"
	"example.org/ums/ua"
	"example.org/ums/ua/kiosk"
)

// webResult is empty unless a target is on the web.
type webResult struct {
	Page string `json:"page,omitempty"`
	Feed string `json:"feed,omitempty"`
}

func (w webResult) lines() []string {
	if w.Page == "" {
		return nil
	}
	return []string{cli.Field("Page", w.Page), cli.Field("Feed", w.Feed)}
}

// onTheWeb warns of, and leaves out, what only a server that is away could say.
func (c Commands) onTheWeb(ctx context.Context, t ua.Target) webResult {
	if c.Offline || t.Terms == nil || t.Terms.Phase != target.Open || t.Expired || !kiosk.Shows(t.Kind, t.Terms.Audience, t.Usual, t.Lifetime) {
		return webResult{}
	}
	site, name, err := c.Agent.Site(ctx, t.ID.String())
	if err != nil {
		c.Warn(fmt.Errorf("cannot show whether it is on the web: %w", err))
	}
	if err != nil || site == "" {
		return webResult{}
	}
	at := atom.At(site, name)
	return webResult{at.Home, at.Feed}
}
