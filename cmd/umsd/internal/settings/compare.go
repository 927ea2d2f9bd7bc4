package settings

import (
	"reflect"
	"slices"
	"strings"
)

// CanChange reports whether a server that was started with s can take a setting from next.
func (s Settings) CanChange(name string, next Settings, hasCertificate bool) bool {
	switch section, _, _ := strings.Cut(name, "."); {
	case section == "smarthost":
		// Users and peers are told once whether this server sends internet mail at all.
		return next.Sends() == s.Sends()
	case name == "tls.cert_file", name == "tls.key_file":
		// Whether the web port speaks TLS is settled as it opens, and ACME renews for good.
		settled := s.TLS.ACME || s.TLS.CertFile == "" && s.Web.Listen.text != ""
		return !settled && hasCertificate && next.TLS.CertFile != ""
	}
	return slices.Contains([]string{"quota", "headroom", "log_level", "log_format", "mail.max_size", "mail.milters"}, name)
}

// Differences names the settings that are not the same in both, as in "mail.max_size".
func Differences(a, b Settings) []string {
	return differing("", reflect.ValueOf(a), reflect.ValueOf(b))
}

func differing(section string, a, b reflect.Value) (names []string) {
	for _, field := range reflect.VisibleFields(a.Type()) {
		name, x, y := field.Tag.Get("toml"), a.FieldByIndex(field.Index), b.FieldByIndex(field.Index)
		switch {
		case name == "":
		case x.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(x.Type()), reflect.StructField.IsExported):
			names = append(names, differing(name+".", x, y)...)
		case !reflect.DeepEqual(x.Interface(), y.Interface()):
			names = append(names, section+name)
		}
	}
	return names
}
