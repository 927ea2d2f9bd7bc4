<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0"><dict>
  <key>PayloadType</key><string>Configuration</string>
  <key>PayloadVersion</key><integer>1</integer>
  <key>PayloadDisplayName</key><string>Mail for {{html .Address}}</string>
  <key>PayloadIdentifier</key><string>ums.{{uuid .Address "profile"}}</string>
  <key>PayloadUUID</key><string>{{uuid .Address "profile"}}</string>
  <key>PayloadContent</key><array><dict>
    <key>PayloadType</key><string>com.apple.mail.managed</string>
    <key>PayloadVersion</key><integer>1</integer>
    <key>PayloadIdentifier</key><string>ums.{{uuid .Address "account"}}</string>
    <key>PayloadUUID</key><string>{{uuid .Address "account"}}</string>
    <key>EmailAccountType</key><string>EmailTypeIMAP</string>
    <key>EmailAccountDescription</key><string>{{html .Address}}</string>
    <key>EmailAddress</key><string>{{html .Address}}</string>
    <key>IncomingMailServerHostName</key><string>{{html .IMAP.Host}}</string>
    <key>IncomingMailServerPortNumber</key><integer>{{.IMAP.Port}}</integer>
    <key>IncomingMailServerUseSSL</key><{{.IMAP.Encrypted}}/>
    <key>IncomingMailServerUsername</key><string>{{html .Address}}</string>
    <key>IncomingMailServerAuthentication</key><string>EmailAuthPassword</string>
    <key>OutgoingMailServerHostName</key><string>{{html .SMTP.Host}}</string>
    <key>OutgoingMailServerPortNumber</key><integer>{{.SMTP.Port}}</integer>
    <key>OutgoingMailServerUseSSL</key><{{.SMTP.Encrypted}}/>
    <key>OutgoingMailServerUsername</key><string>{{html .Address}}</string>
    <key>OutgoingMailServerAuthentication</key><string>EmailAuthPassword</string>
    <key>OutgoingPasswordSameAsIncomingPassword</key><true/>
  </dict></array>
</dict></plist>
