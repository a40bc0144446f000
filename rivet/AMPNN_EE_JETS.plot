BEGIN PLOT /AMPNN_EE_JETS/xs
Title=Cross section inside the cut
YLabel=$\sigma$ [pb]
LogY=0
END PLOT

BEGIN PLOT /AMPNN_EE_JETS/rate
Title=Rate of n jets
XLabel=$\log_{10} y_\mathrm{cut}$
YLabel=$R_n$
LogY=0
END PLOT

BEGIN PLOT /AMPNN_EE_JETS/next_rate
Title=Rate of n + 1 jets
XLabel=$\log_{10} y_\mathrm{cut}$
YLabel=$R_{n+1}$
LogY=1
END PLOT

BEGIN PLOT /AMPNN_EE_JETS/resolution
Title=Durham resolution of n jets
XLabel=$\log_{10} y_{n-1,n}$
YLabel=$1/\sigma_\mathrm{had}\;\mathrm{d}\sigma/\mathrm{d}\log_{10} y$
LogY=1
END PLOT

BEGIN PLOT /AMPNN_EE_JETS/thrust
Title=Thrust
XLabel=$1-T$
YLabel=$1/\sigma_\mathrm{had}\;\mathrm{d}\sigma/\mathrm{d}T$
LogY=1
END PLOT
