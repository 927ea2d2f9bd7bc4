package settings

import (
	"bytes"
	_ "embed"
	"fmt"
	"text/template"

	"example.org/ums/gateways/web/internal/user"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

//go:embed profile.xml
var profileText string

// profile draws Apple's configuration profile for a mail account, from [apps]. It has no
// password, so the device asks for one.
var profile = template.Must(template.New("").Funcs(template.FuncMap{"uuid": uuid}).Parse(profileText))

// uuid is the same each time, so that a profile takes the place of an earlier one. It is
// of version 8 (RFC 9562).
func uuid(address keys.Address, part string) string {
	sum := keys.Sum("mail profile", []byte(address), []byte(part))
	sum[6], sum[8] = sum[6]&0x0f|0x80, sum[8]&0x3f|0x80
	return fmt.Sprintf("%X-%X-%X-%X-%X", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

func (p pages) sendProfile(v *user.Visit) error {
	settings := p.apps(v)
	if !settings.Mail() {
		return wire.NotFound.Errorf("this server has no ports open for mail apps")
	}
	var drawn bytes.Buffer
	if err := profile.Execute(&drawn, settings); err != nil {
		return err
	}
	v.W.Header().Set("Content-Type", "application/x-apple-aspen-config")
	v.W.Header().Set("Content-Disposition", `attachment; filename="mail.mobileconfig"`)
	_, _ = v.W.Write(drawn.Bytes()) // Nobody is left to tell.
	return nil
}
