{{- /* What the values' schema cannot say. It is checked for every part, so that none is deployed. */}}
{{- if not .Values.hostedZone }}
{{- $vpc := include "range" .Values.cidr | fromJson }}
{{- $earlier := dict }}
{{- range $subnet := .Values.subnets }}
{{- $this := include "range" $subnet.cidr | fromJson }}
{{- if or (lt $this.start $vpc.start) (gt $this.end $vpc.end) }}
{{- fail (printf "aws-shared-vpc.subnets: %s is outside cidr, %s" $subnet.cidr $.Values.cidr) }}
{{- end }}
{{- range $cidr, $other := $earlier }}
{{- if and (lt $this.start $other.end) (lt $other.start $this.end) }}
{{- fail (printf "aws-shared-vpc.subnets: %s overlaps %s" $subnet.cidr $cidr) }}
{{- end }}
{{- end }}
{{- $_ := set $earlier $subnet.cidr $this }}
{{- end }}
{{- end }}
