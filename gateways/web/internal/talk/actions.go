package talk

import (
	"context"
	"net/http"
	"strings"
	"unicode"

	"example.org/ums/gateways/web/internal/link"
	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

// maxTyped bounds what is sent from the field. Over [ua.MaxText] it goes as mail.
const maxTyped = 256 << 10

func say(v visit) error {
	line := ua.Line{Text: strings.TrimLeft(strings.TrimRightFunc(v.Text("text"), unicode.IsSpace), "\n")}
	switch {
	case v.Barred() != "":
		return page.Refusef(http.StatusForbidden, "you cannot write here: %s", v.Barred())
	case line.Text == "":
		return page.Refusef(http.StatusUnprocessableEntity, "there is nothing to send; type something first")
	case len(line.Text) > maxTyped:
		return page.Refusef(http.StatusRequestEntityTooLarge, "a line may have %d KiB at most; send this as a file", maxTyped>>10)
	case v.Field("token") == "":
		return page.Refusef(http.StatusBadRequest, "the form is incomplete; reload the page")
	}
	if v.Field("reply") != "" {
		var err error
		if line.Parent, err = v.ID("reply"); err != nil {
			return err
		}
	}
	if err := v.checkSealed(); err != nil {
		return err
	}
	if err := v.Desk.SayOnce(v.Context(), v.Place, line, v.Field("token")); err != nil {
		return err
	}
	return v.Done(v.address(link.Talk(""), "new", noRule), "")
}

// checkSealed refuses a line to a person that could go as ordinary mail. Only the composer
// shows that beforehand.
func (v visit) checkSealed() error {
	if v.Target != nil {
		return nil
	}
	ctx, stop := context.WithTimeout(v.Context(), patience)
	defer stop()
	routes, err := v.Desk.FixRoutes(ctx, []string{v.Name})
	if err != nil {
		return err
	}
	const instead = "chat is always sealed; the paper clip opens a mail to them"
	switch routes[0].Way {
	case ua.Ordinary, ua.Relayed:
		return page.Refusef(http.StatusConflict, "%s would get this as ordinary mail, and %s", v.Name, instead)
	case ua.Undecided:
		return page.Refusef(http.StatusConflict, "%s cannot be looked up just now, and %s", v.Name, instead)
	}
	return nil
}

// markRead marks the posts that the fields "id" name.
func markRead(v visit) error {
	named := v.R.Form["id"]
	if len(named) > ua.MaxPage {
		return page.Refusef(http.StatusRequestEntityTooLarge, "mark up to %d posts at a time", ua.MaxPage)
	}
	var ids []tism.ID
	for _, text := range named {
		id, err := tism.ParseID(text)
		if err != nil {
			return page.Refusef(http.StatusBadRequest, "the form names no post; reload the page")
		}
		ids = append(ids, id)
	}
	if err := v.Desk.MarkRead(v.Place, ids...); err != nil {
		return err
	}
	return v.Done(v.Back(link.Talk(v.Name)), "")
}

func markAllRead(v visit) error {
	if err := v.Desk.MarkAllRead(v.Context(), v.Place); err != nil {
		return err
	}
	return v.Done(v.Back(link.Talk(v.Name)), "")
}

func takeBack(v visit) error {
	id, err := v.ID("id")
	if err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(v.Context(), 4*patience)
	defer stop()
	p, err := v.Desk.PostIn(ctx, v.Place, id)
	if err == nil {
		err = v.Desk.TakeBack(ctx, p)
	}
	if err != nil {
		return err
	}
	return v.Done(v.Back(link.Talk(v.Name)), "")
}
