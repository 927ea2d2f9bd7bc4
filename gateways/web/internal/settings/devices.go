package settings

import (
	"context"
	"html/template"
	"net/http"

	"example.org/ums/gateways/web/internal/page"
	"example.org/ums/gateways/web/internal/qr"
	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/ua"
)

type device struct {
	ua.Device
	Since page.Moment
}

type devicesPage struct {
	tab
	Devices []device
	Trouble string
}

var devicesView = newView[devicesPage]("devices.html")

func (p pages) showDevices(v *user.Visit) error {
	account, trouble := consult(v, v.Desk.Account)
	shown := devicesPage{tab: p.tab(v, devicesPath), Trouble: trouble}
	for _, d := range account.Devices {
		shown.Devices = append(shown.Devices, device{d, v.Moment(d.Enrolled)})
	}
	return devicesView.Show(v.Visit, shown.head(), shown)
}

type joinLinkPage struct {
	tab
	Link     string
	Code     template.HTML
	SendOnly bool
}

var joinLinkView = newView[joinLinkPage]("joinlink.html")

func (p pages) addDevice(v *user.Visit) error {
	if err := confirm(v); err != nil {
		return err
	}
	add := v.Desk.AddDevice
	if v.Field("send-only") != "" {
		add = v.Desk.AddSendOnlyDevice
	}
	ctx, stop := context.WithTimeout(v.Context(), patience)
	defer stop()
	made, err := add(ctx)
	if err != nil {
		return err
	}
	v.Log.Info("a join link was made in a browser", "user", v.Desk.Address().Name(), "send_only", made.SendOnly, "from", v.R.RemoteAddr)
	shown := joinLinkPage{tab: p.tab(v, devicesPath), Link: made.Link(), SendOnly: made.SendOnly}
	if shown.Code, err = qr.Draw(shown.Link, "The link as a QR code"); err != nil {
		return err
	}
	return joinLinkView.Show(v.Visit, shown.head(), shown)
}

func revokeDevice(v *user.Visit) error {
	name := v.Text("name")
	if name == v.Desk.DeviceName() {
		return page.Refusef(http.StatusConflict, "this device serves these pages; revoke it from another")
	}
	if err := v.Desk.Revoke(v.Context(), name); err != nil {
		return err
	}
	return v.Done(devicesPath, "The device is revoked.")
}
