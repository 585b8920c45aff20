# Without this, the chart needs a cluster to ask whether it still has PodSecurityPolicies.
global: {cattle: {psp: {enabled: false}}}
