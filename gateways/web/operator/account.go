package operator

import (
	"fmt"
	"html/template"
	"log/slog"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/steward"
)

// address reads the user that a visit names.
func (v *visit) address() (keys.Address, error) {
	return steward.Address(v.Field("name"), v.config.Domain)
}

func about(address keys.Address) slog.Attr { return slog.String("user", string(address.Name())) }

type userPage struct {
	User    user
	Address keys.Address
	Amount  amount
	// Warning is about the targets of someone who is disabled.
	Warning template.HTML
}

var userView = page.NewView[userPage](templates, "user.html", "shared.html")

func showUser(v *visit) error {
	address, err := v.address()
	if err != nil {
		return err
	}
	name := address.Name()
	found, err := findUsers(v.Context(), v.agent, name[:len(name)-1], 1, func(u user) bool { return u.Name >= name })
	if err != nil {
		return err
	} else if len(found) == 0 || found[0].Name != name {
		return wire.NotFound.Errorf("there is no user %s", name)
	}
	shown := userPage{User: found[0], Address: address, Amount: amountOf(found[0].Quota)}
	if v.still = shown.User.State() == steward.Disabled; v.still {
		has, err := wire.Appraise.Call(v.Context(), v.agent, name)
		if err != nil {
			return err
		}
		shown.Warning = withCommands(steward.OwnTargets(has))
	}
	return userView.Show(v.Visit, page.Head{Title: string(name), Within: usersPath}, shown)
}

type addition struct {
	Domain keys.Domain
	Amount amount
}

var additionView = page.NewView[addition](templates, "add.html", "shared.html")

func showAddition(v *visit) error {
	return additionView.Show(v.Visit, page.Head{Title: "Add a user", Within: usersPath}, addition{v.config.Domain, amount{Unit: "GiB"}})
}

// welcome has what a new user needs, which is a link or else a password.
type welcome struct {
	Address        keys.Address
	Site           wire.Site
	Link, Password string
}

var welcomeView = page.NewView[welcome](templates, "welcome.html")

func addUser(v *visit) error {
	address, err := v.address()
	request := wire.AddUserRequest{Name: address.Name()}
	if err == nil && v.Field("quota") != "" {
		request.Quota, err = v.quota()
	}
	if err != nil {
		return err
	}
	w, isHosted := welcome{Address: address, Site: v.config.Site}, v.Field("kind") == "hosted"
	var join wire.JoinLink
	var password keys.Password
	if isHosted {
		password, err = hosted.Add(v.Context(), v.agent, v.config.Dir, request)
	} else {
		join, err = wire.AddUser.Call(v.Context(), v.agent, request)
	}
	if err != nil {
		return err
	}
	record(v.Visit, "add user", about(address), slog.Bool("hosted", isHosted))
	if w.Password = string(password); !isHosted {
		if err := join.Agent.Check(); err != nil {
			return fmt.Errorf("%w; set advertise in umsd.toml", err)
		}
		w.Link = join.Link()
	}
	v.still = true
	return welcomeView.Show(v.Visit, page.Head{Title: "Add a user", Within: usersPath}, w)
}

func disableUser(v *visit) error { return switchUser(v, true) }
func enableUser(v *visit) error  { return switchUser(v, false) }

func switchUser(v *visit, disabled bool) error {
	address, err := v.address()
	if err != nil {
		return err
	}
	name := address.Name()
	asked, err := wire.DisableUser.Call(v.Context(), v.agent, wire.Switch{Name: name, Disabled: disabled})
	if err != nil {
		return err
	}
	if !disabled {
		record(v.Visit, "enable user", about(address))
		return v.Done(pathOf(name), fmt.Sprintf("%s can log in again.", name))
	}
	record(v.Visit, "disable user", about(address))
	note := fmt.Sprintf("%s is shut out. Mail to them is still kept.", name)
	if asked > 0 {
		note += fmt.Sprintf(" They read %s of others, whose owners are asked to rotate.", page.Count(asked, "target"))
	}
	return v.Done(pathOf(name), note)
}
