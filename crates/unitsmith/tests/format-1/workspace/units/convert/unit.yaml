migration: {unit: app, crossing: v2.0.0}
dependsOn: [base]
