package operator

import (
	"context"
	"slices"
	"strings"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/steward"
)

// user is an account as it is shown.
type user struct{ wire.Account }

func pathOf(name keys.Name) string { return link.With(userPath, "name", string(name)) }

func (u user) Path() string         { return pathOf(u.Name) }
func (u user) State() steward.State { return steward.StateOf(u.Account) }
func (u user) Full() bool           { return u.Moved == "" && u.Used >= u.Quota }

// NearlyFull agrees with the metric ums_users_near_quota.
func (u user) NearlyFull() bool { return u.Moved == "" && u.Used > u.Quota-u.Quota/5 }

// Kind says how the account is used.
func (u user) Kind() string {
	switch devices := steward.Devices(u.Account); {
	case u.Moved != "":
		return "now " + string(u.Moved)
	case u.Hosted && devices > 1:
		return "hosted, and " + page.Count(devices-1, "device")
	case u.Hosted:
		return "hosted"
	default:
		return page.Count(devices, "device")
	}
}

// findUsers returns up to a number of the accounts that are wanted, after a name.
func findUsers(ctx context.Context, agent wire.Caller, after keys.Name, most int, wanted func(user) bool) (found []user, _ error) {
	for {
		accounts, err := wire.Users.Call(ctx, agent, after)
		if err != nil || len(accounts) == 0 {
			return found, err
		}
		for _, a := range accounts {
			if after = a.Name; !wanted(user{a}) {
				continue
			}
			if found = append(found, user{a}); len(found) == most {
				return found, nil
			}
		}
	}
}

// filter is a tab of the list of users.
type filter struct {
	Name, Title string
	wants       func(user) bool
}

var filters = []filter{
	{"", "All", func(user) bool { return true }},
	{"full", "Nearly full", user.NearlyFull},
	{"new", "Not joined", func(u user) bool { return u.State() == steward.NotJoined }},
	{"disabled", "Disabled", func(u user) bool { return u.Disabled != 0 }},
}

type userList struct {
	Users        []user
	Filters      []filter
	Only, Query  string
	First, Later string
}

// With returns the same search under another filter.
func (l userList) With(only string) string { return link.With(usersPath, "only", only, "q", l.Query) }

var usersView = page.NewView[userList](templates, "users.html", "shared.html")

func showUsers(v *visit) (err error) {
	only := filters[max(0, slices.IndexFunc(filters, func(f filter) bool { return f.Name == v.Field("only") }))]
	l, after := userList{Filters: filters, Only: only.Name, Query: v.Field("q")}, keys.Name(v.Field("after"))
	part, _, _ := strings.Cut(strings.ToLower(l.Query), "@")
	l.Users, err = findUsers(v.Context(), v.agent, after, pageSize+1, func(u user) bool { return only.wants(u) && strings.Contains(string(u.Name), part) })
	if err != nil {
		return err
	}
	if len(l.Users) > pageSize {
		l.Users = l.Users[:pageSize]
		l.Later = link.With(usersPath, "only", l.Only, "q", l.Query, "after", string(l.Users[pageSize-1].Name))
	}
	if after != "" {
		l.First = l.With(l.Only)
	}
	return usersView.Show(v.Visit, page.Head{Title: "Users", Within: usersPath}, l)
}
